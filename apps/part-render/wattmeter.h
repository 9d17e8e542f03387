/* Reads the power of the cards that render, on a thread of its own. It never changes a setting. */
#ifndef PART_APPS_RENDER_WATTMETER_H
#define PART_APPS_RENDER_WATTMETER_H

typedef struct wattmeter wattmeter;

/* `ids` are those of render devices; ones that name no card are ignored. NULL if no card can be read, which
 * every call accepts. */
wattmeter *wattmeter_start(const char *const *ids, int count);
void wattmeter_stop(wattmeter *meter);

/* Sums over the cards, or UNKNOWN: the latest power, and the energy since the start. */
double wattmeter_power_w(wattmeter *meter);
double wattmeter_energy_j(wattmeter *meter);

#endif

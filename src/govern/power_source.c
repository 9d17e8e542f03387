#include "govern/power_source.h"

#include "gpu/sysfs.h"

#include <string.h>

static const double LOOK_EVERY_S = 1;

static bool reads(const char *supply, const char *name, const char *expected) {
    char text[32];
    return sysfs_read_text(supply, name, text, sizeof text) && strcmp(text, expected) == 0;
}

/* A mouse or a gamepad has a battery too. */
static bool is_peripheral(const char *supply) { return reads(supply, "scope", "Device"); }
static bool stores_energy(const char *supply) {
    return reads(supply, "type", "Battery") || reads(supply, "type", "UPS");
}

power_source power_source_read(void) {
    glob_t supplies = sysfs_list(sysfs_root(), "class/power_supply/*");
    bool plugged = false, unplugged = false, on_battery = false;
    for (size_t i = 0; i < supplies.gl_pathc; i++) {
        const char *supply = supplies.gl_pathv[i];
        if (is_peripheral(supply) || stores_energy(supply)) continue;
        double online = sysfs_read_number(supply, "online");
        plugged |= online > 0;
        unplugged |= online == 0 && reads(supply, "type", "Mains"); /* an idle USB port says nothing */
    }
    /* Firmware can be slow to give a battery's status, so it is asked for only where no adapter tells. */
    for (size_t i = 0; i < supplies.gl_pathc && !plugged; i++) {
        const char *supply = supplies.gl_pathv[i];
        on_battery |= !is_peripheral(supply) && stores_energy(supply) &&
                      (unplugged || reads(supply, "status", "Discharging"));
    }
    globfree(&supplies);
    return on_battery ? ON_BATTERY : ON_MAINS;
}

void config_take_goal(run_config *config, const run_goal *goal) {
    config->fps = goal->fps;
    config->batch.slowdown = known_or(goal->slowdown, 0);
    config->budget_w = known_or(goal->budget_w, 0);
    config->max_temperature_c = known_or(goal->max_temperature_c, 0);
}

void power_watch_follow(power_watch *watch, double now_s) {
    if (watch->counted_s > 0) watch->seconds[watch->source] += now_s - watch->counted_s;
    watch->counted_s = now_s;
    if (now_s < watch->look_at_s) return;
    watch->look_at_s = now_s + LOOK_EVERY_S;
    power_source source = power_source_read();
    if (source == watch->source) return;
    watch->source = source;
    const run_goal *goal = &watch->goals[source];
    config_take_goal(watch->config, goal);
    notify(&watch->config->notes, "now on %s: %s%s%s", POWER_SOURCE_NAMES[source], goal_describe(goal).text,
           *goal->profiles ? ", by profile " : "", goal->profiles);
}

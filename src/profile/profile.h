/* Card profiles: the true behaviour of a simulated card. The controller never sees them. */
#ifndef PART_PROFILE_PROFILE_H
#define PART_PROFILE_PROFILE_H

#include "base/error.h"

#include <jansson.h>

enum { CARD_MAX_CLOCK_STEPS = 4096 };

/* With x = clock / top_mhz:
 *   voltage  v = 1 + voltage_rise * max(0, x - knee_mhz / top_mhz)
 *   power    static_w + dynamic_w * x * v^2, while busy
 *   speed    1 / (1 - clock_bound + clock_bound / x), relative to the top clock */
typedef struct {
    double top_mhz; /* the highest clock held under load at default settings */
    double knee_mhz, voltage_rise;
    double static_w, dynamic_w;
    double clock_bound; /* the fraction of the time at top_mhz that scales with the core clock */
} card_curve;

double card_curve_power_w(const card_curve *curve, double mhz);
double card_curve_speed(const card_curve *curve, double mhz);

typedef struct {
    char key[64]; /* the file's name without .json */
    char name[64], vendor[16];
    card_curve curve;
    double speed;                      /* at top_mhz, relative to an RTX 3090 */
    double min_mhz, max_mhz, step_mhz; /* the ceilings that the driver offers; max_mhz >= top_mhz */
    double cap_min_w, cap_default_w, cap_max_w;
    double idle_w;         /* with no work for a while */
    double awake_fraction; /* between frames: idle_w plus this much of the busy power above it */
    double delay_s;        /* from a request to its effect */
    double power_window_s; /* the power reading is the mean over this long */
    bool has_energy_counter;
    double heating_c_per_w, heating_time_s; /* steady rise over ambient, and its time constant */
    double leakage_per_c;                   /* relative rise of busy power for each degree */
} card_profile;

/* `name` is a shipped profile, such as "rtx3090", or the path of a .json file. */
bool card_profile_read(const char *name, card_profile *profile, part_error *error);

/* Fills in all but the key, and refuses a card that could not exist. */
bool card_profile_from_json(const json_t *document, card_profile *profile, part_error *error);
json_t *card_profile_to_json(const card_profile *profile);
json_t *card_curve_to_json(const card_curve *curve);

#endif

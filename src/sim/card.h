/* A simulated card behind the ordinary device interface, in virtual time. */
#ifndef PART_SIM_CARD_H
#define PART_SIM_CARD_H

#include "base/random.h"
#include "gpu/gpu.h"
#include "profile/profile.h"

enum { SIM_MAX_STEPS = GPU_MAX_CLOCK_STEPS + 1, SIM_PENDING = 32, SIM_TICKS = 64 };

/* The true behaviour at one clock, before heat. */
typedef struct {
    double mhz, busy_w, speed;
} sim_step;

/* The ways in which real hardware is slow and blurry. Each is a relative spread, or a switch. */
typedef struct {
    double delay_spread, sensor_noise, split_noise;
    bool stale_clock;
    bool driver_lowers_clock; /* under a light load, as stock drivers do */
} sim_blur;

static const sim_blur SIM_REALISTIC = {0.25, 0.015, 0.01, true, true};

typedef struct {
    gpu device;
    card_profile profile;
    sim_blur blur;
    int step_count;
    sim_step steps[SIM_MAX_STEPS]; /* slowest first, up to the clock held at default settings */

    double now_s, energy_j, busy_s, temperature_c;
    double work_left, worked_until_s;
    double cap_w, ceiling_mhz; /* in force */
    int step, driver_step;

    double requested_cap_w, requested_ceiling_mhz;
    struct {
        double at_s, cap_w, ceiling_mhz;
    } pending[SIM_PENDING];
    int pending_count;

    struct {
        double energy_j, busy_s, mhz; /* as the sensors saw them */
    } ticks[SIM_TICKS];
    long tick_count;
    double tick_period_s, next_tick_s, energy_at_tick_j;
    random_stream noise;
} sim_card;

/* Opened, idle, at time 0. Release it with gpu_close. */
sim_card *sim_card_create(const card_profile *profile, const sim_blur *blur, int index, uint64_t seed);

/* Work is in seconds at the speed of an RTX 3090. */
void sim_card_submit(sim_card *card, double work);
/* Moves on to `time_s`; if `while_busy`, only until the work is done. */
void sim_card_advance(sim_card *card, double time_s, bool while_busy);
/* Takes the card down to this temperature, as far as it is warmer and would cool by idling. */
void sim_card_cool(sim_card *card, double temperature_c);
/* Sets the clock with no delay and no driver in the way, as only the oracle can. */
void sim_card_pin(sim_card *card, int step);

#endif

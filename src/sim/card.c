#include "sim/card.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static const double TICK_S = 0.1, AMBIENT_C = 30, PROFILE_C = 65; /* the sweeps came from warm cards */
static const double AWAKE_FOR_S = 0.1, UTILIZATION_WINDOW_S = 0.2, COUNTER_START_J = 1e5;
/* Measured on an RTX 4060 Ti under a frame limiter: full boost from about 45% load, about 39% below it. */
static const double DRIVER_BOOSTS_ABOVE = 0.45, DRIVER_LOWERS_BELOW = 0.35, DRIVER_STEP = 0.95,
                    DRIVER_FLOOR = 0.4;

static int top_step(const sim_card *card) { return card->step_count - 1; }

static void settle_clock(sim_card *card) {
    int step = card->driver_step;
    while (step > 0 && (card->steps[step].mhz > card->ceiling_mhz || card->steps[step].busy_w > card->cap_w))
        step--;
    card->step = step;
}

static double power_w(const sim_card *card) {
    const card_profile *profile = &card->profile;
    double heat = fmax(0.5, 1 + profile->leakage_per_c * (card->temperature_c - PROFILE_C));
    double above_idle_w = fmax(0, card->steps[card->step].busy_w * heat - profile->idle_w);
    bool awake = card->now_s < card->worked_until_s + AWAKE_FOR_S;
    return profile->idle_w + above_idle_w * (card->work_left > 0 ? 1 : awake ? profile->awake_fraction : 0);
}

/* The index of the sensors' state `seconds` before their newest, as far as they remember. */
static long tick_before(const sim_card *card, double seconds) {
    long back = (long)clamp(round(seconds / TICK_S), 0, SIM_TICKS - 1);
    return (card->tick_count - back + SIM_TICKS) % SIM_TICKS;
}

static double utilization_over(const sim_card *card, double seconds) {
    double busy_s = card->ticks[tick_before(card, 0)].busy_s - card->ticks[tick_before(card, seconds)].busy_s;
    return clamp(busy_s / (round(seconds / TICK_S) * card->tick_period_s), 0, 1);
}

static void run_driver(sim_card *card) {
    if (!card->blur.driver_lowers_clock) return;
    double wanted_mhz =
        fmax(DRIVER_STEP * card->steps[card->step].mhz, DRIVER_FLOOR * card->steps[top_step(card)].mhz);
    if (utilization_over(card, TICK_S) > DRIVER_BOOSTS_ABOVE)
        card->driver_step = top_step(card);
    else if (card->tick_count >= 5 && utilization_over(card, 5 * TICK_S) < DRIVER_LOWERS_BELOW)
        while (card->driver_step > 0 && card->steps[card->driver_step].mhz > wanted_mhz) card->driver_step--;
}

static void tick(sim_card *card) {
    const card_profile *profile = &card->profile;
    double used_j = card->energy_j - card->energy_at_tick_j;
    double sensed_j = card->ticks[tick_before(card, 0)].energy_j +
                      used_j * (1 + card->blur.sensor_noise * random_normal(&card->noise));
    long slot = ++card->tick_count % SIM_TICKS;
    card->ticks[slot].energy_j = sensed_j;
    card->ticks[slot].busy_s = card->busy_s;
    card->ticks[slot].mhz = card->steps[card->step].mhz;
    card->energy_at_tick_j = card->energy_j;
    card->next_tick_s += card->tick_period_s;
    double steady_c = AMBIENT_C + profile->heating_c_per_w * used_j / card->tick_period_s;
    card->temperature_c +=
        (fmin(steady_c, 120) - card->temperature_c) * fmin(1, card->tick_period_s / profile->heating_time_s);
    run_driver(card);
    settle_clock(card);
}

static void take_effect(sim_card *card) {
    card->cap_w = card->pending[0].cap_w;
    card->ceiling_mhz = card->pending[0].ceiling_mhz;
    memmove(card->pending, card->pending + 1, sizeof *card->pending * (size_t)--card->pending_count);
    settle_clock(card);
}

void sim_card_advance(sim_card *card, double time_s, bool while_busy) {
    while (card->now_s < time_s && (card->work_left > 0 || !while_busy)) {
        bool busy = card->work_left > 0;
        double speed = card->steps[card->step].speed, until_s = fmin(time_s, card->next_tick_s);
        double change_s = busy ? card->now_s + card->work_left / speed : card->worked_until_s + AWAKE_FOR_S;
        if (busy || change_s > card->now_s) until_s = fmin(until_s, change_s);
        if (card->pending_count > 0) until_s = fmin(until_s, fmax(card->pending[0].at_s, card->now_s));
        double span_s = until_s - card->now_s;
        card->energy_j += span_s * power_w(card);
        card->now_s = until_s;
        if (busy) {
            card->busy_s += span_s;
            card->work_left = until_s >= change_s ? 0 : card->work_left - span_s * speed;
            card->worked_until_s = until_s;
        }
        if (card->pending_count > 0 && card->pending[0].at_s <= until_s) take_effect(card);
        if (card->next_tick_s <= until_s) tick(card);
    }
}

void sim_card_submit(sim_card *card, double work) {
    card->work_left += work * exp(card->blur.split_noise * random_normal(&card->noise));
}

void sim_card_cool(sim_card *card, double temperature_c) {
    double idle_c = AMBIENT_C + card->profile.heating_c_per_w * card->profile.idle_w;
    card->temperature_c = fmin(card->temperature_c, fmax(temperature_c, idle_c));
}

void sim_card_pin(sim_card *card, int step) {
    card->ceiling_mhz = card->steps[step].mhz;
    settle_clock(card);
}

static bool request(sim_card *card) {
    if (card->pending_count == SIM_PENDING) take_effect(card);
    double delay_s =
        card->profile.delay_s * (1 + card->blur.delay_spread * (2 * random_uniform(&card->noise) - 1));
    card->pending[card->pending_count].at_s = card->now_s + delay_s;
    card->pending[card->pending_count].cap_w = card->requested_cap_w;
    card->pending[card->pending_count++].ceiling_mhz = card->requested_ceiling_mhz;
    return true;
}

static bool set_cap(gpu *device, double cap_w, part_error *error) {
    (void)error;
    ((sim_card *)device)->requested_cap_w = cap_w;
    return request((sim_card *)device);
}

static bool set_ceiling(gpu *device, const gpu_settings *owner, double mhz, part_error *error) {
    (void)owner, (void)error;
    ((sim_card *)device)->requested_ceiling_mhz = mhz;
    return request((sim_card *)device);
}

static bool restore_clocks(gpu *device, const gpu_settings *owner, part_error *error) {
    return set_ceiling(device, owner, owner->ceiling_mhz, error);
}

static void read_settings(gpu *device, gpu_settings *settings) {
    const sim_card *card = (sim_card *)device;
    settings->cap_w = card->requested_cap_w;
    settings->method = CLOCKS_MAXIMUM;
    settings->ceiling_mhz = card->requested_ceiling_mhz;
}

static bool read_card(gpu *device, unsigned what, gpu_sample *sample, part_error *error) {
    (void)error;
    const sim_card *card = (sim_card *)device;
    long newest = tick_before(card, 0);
    double window_s = clamp(card->profile.power_window_s, TICK_S, (SIM_TICKS - 1) * TICK_S);
    if (what & READ_UTILIZATION)
        sample->utilization = round(100 * utilization_over(card, UTILIZATION_WINDOW_S)) / 100;
    if (what & READ_POWER)
        sample->power_w = (card->ticks[newest].energy_j - card->ticks[tick_before(card, window_s)].energy_j) /
                          (round(window_s / TICK_S) * card->tick_period_s);
    if ((what & READ_ENERGY) && card->profile.has_energy_counter)
        sample->energy_j = card->ticks[newest].energy_j;
    if (what & READ_CORE_CLOCK)
        sample->core_mhz = card->blur.stale_clock ? card->ticks[newest].mhz : card->steps[card->step].mhz;
    if (what & READ_TEMPERATURE) sample->temperature_c = round(card->temperature_c);
    if (what & READ_THROTTLE)
        sample->throttle = card->step < top_step(card) && card->steps[card->step + 1].busy_w > card->cap_w
                               ? THROTTLE_POWER
                               : 0;
    return true;
}

static bool describe(gpu *device, part_error *error) {
    (void)error;
    const card_profile *profile = &((sim_card *)device)->profile;
    TEXT_COPY(device->name, profile->name);
    device->cap_min_w = profile->cap_min_w;
    device->cap_max_w = profile->cap_max_w;
    device->cap_default_w = profile->cap_default_w;
    device->cap_is_fragile = strcasecmp(profile->vendor, "nvidia") != 0;
    device->max_mhz = profile->max_mhz;
    gpu_space_clock_steps(device, profile->min_mhz, profile->max_mhz,
                          fmax(profile->step_mhz, profile->max_mhz / GPU_MAX_CLOCK_STEPS));
    device->cap_control = device->clock_control = (gpu_control){.state = CONTROL_YES};
    return true;
}

static void fill_steps(sim_card *card) {
    const card_profile *profile = &card->profile;
    const gpu *device = &card->device;
    for (int i = 0; i <= device->clock_step_count; i++) {
        double mhz = i < device->clock_step_count ? fmin(device->clock_steps_mhz[i], profile->curve.top_mhz)
                                                  : profile->curve.top_mhz;
        double busy_w = card_curve_power_w(&profile->curve, mhz);
        if (i > 0 && (mhz <= card->steps[top_step(card)].mhz || busy_w > profile->cap_default_w)) break;
        card->steps[card->step_count++] =
            (sim_step){mhz, busy_w, profile->speed * card_curve_speed(&profile->curve, mhz)};
    }
}

sim_card *sim_card_create(const card_profile *profile, const sim_blur *blur, int index, uint64_t seed) {
    static const gpu_backend BACKEND = {.describe = describe,
                                        .read = read_card,
                                        .read_settings = read_settings,
                                        .set_cap = set_cap,
                                        .set_ceiling = set_ceiling,
                                        .restore_clocks = restore_clocks};
    sim_card *card = calloc(1, sizeof *card);
    if (!card) return NULL;
    card->profile = *profile;
    card->blur = *blur;
    card->noise = random_open(seed, (uint64_t)index);
    gpu_init(&card->device, &BACKEND, card->profile.vendor);
    card->device.simulated = true;
    card->device.index = index;
    TEXT_FORMAT(card->device.id, "simulated-%d", index);
    card->cap_w = card->requested_cap_w = profile->cap_default_w;
    card->ceiling_mhz = card->requested_ceiling_mhz = profile->max_mhz;
    gpu_open(&card->device, NULL);
    fill_steps(card);
    card->step = card->driver_step = top_step(card);
    card->temperature_c =
        fmin(AMBIENT_C + profile->heating_c_per_w * 0.5 * card->steps[card->step].busy_w, 120);
    card->worked_until_s = -INFINITY;
    /* The sensors keep their own time, which drifts against the governor's. */
    card->tick_period_s = TICK_S * (1 + card->blur.sensor_noise * (random_uniform(&card->noise) - 0.5));
    card->next_tick_s = card->tick_period_s * (1 - random_uniform(&card->noise));
    card->energy_at_tick_j = -profile->idle_w * (card->tick_period_s - card->next_tick_s);
    for (int back = 0; back < SIM_TICKS; back++) {
        long slot = (SIM_TICKS - back) % SIM_TICKS;
        card->ticks[slot].energy_j = COUNTER_START_J - back * card->tick_period_s * profile->idle_w;
        card->ticks[slot].mhz = card->steps[card->step].mhz;
    }
    return card;
}

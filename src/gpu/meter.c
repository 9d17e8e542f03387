#include "gpu/meter.h"

static const double COUNTER_AGE_S = 0.05; /* on average, half a refresh */
static const double FROZEN_AFTER_S = 2, STALE_AFTER_S = 2.5, MAX_POWER_W = 5000;
static const double COMPARE_FROM_S = 2, COMPARE_FOR_S = 8, MAX_DISAGREEMENT = 1.4;
enum { SLOW_ROUNDS = 10 };

void meter_init(gpu_meter *meter) {
    *meter = (gpu_meter){.latest = gpu_sample_unknown(0),
                         .counter_j = UNKNOWN,
                         .last_s = UNKNOWN,
                         .lowest_w = UNKNOWN,
                         .highest_w = UNKNOWN};
}

static bool uses_counter(const gpu_meter *meter) {
    return is_known(meter->counter_j) && !meter->counter_fault;
}

static unsigned choose_readings(const gpu_meter *meter) {
    unsigned what = READ_CORE_CLOCK | (uses_counter(meter) ? READ_ENERGY : 0);
    what |= meter->round % 2 ? READ_UTILIZATION : READ_POWER;
    if (meter->round % SLOW_ROUNDS == 0) what |= READ_TEMPERATURE | READ_THROTTLE | READ_ENERGY;
    if (meter->round % SLOW_ROUNDS == SLOW_ROUNDS / 2 && meter->watches_memory) what |= READ_MEMORY_CLOCK;
    return meter->round == 0 ? READ_ALL : what;
}

static void keep_latest(gpu_meter *meter, const gpu_sample *fresh) {
    gpu_sample *latest = &meter->latest;
    double *kept[] = {&latest->utilization, &latest->power_w, &latest->core_mhz, &latest->temperature_c,
                      &latest->memory_mhz};
    const double read[] = {fresh->utilization, fresh->power_w, fresh->core_mhz, fresh->temperature_c,
                           fresh->memory_mhz};
    for (int i = 0; i < COUNT_OF(read); i++) {
        if (is_known(read[i])) meter->known_at_s[i] = fresh->time_s;
        if (is_known(read[i]) || fresh->time_s - meter->known_at_s[i] > STALE_AFTER_S) *kept[i] = read[i];
    }
    if (fresh->throttle != THROTTLE_UNKNOWN) latest->throttle = fresh->throttle;
    latest->time_s = fresh->time_s;
}

static void follow_counter(gpu_meter *meter, meter_reading *reading) {
    double now_s = reading->fresh.time_s, counter_j = reading->fresh.energy_j;
    double span_s = now_s - meter->counter_moved_s, step_j = counter_j - meter->counter_j;
    if (!is_known(counter_j) || step_j == 0) {
        if (uses_counter(meter) && span_s > FROZEN_AFTER_S && is_known(reading->fresh.power_w))
            meter->counter_fault = "the energy counter stopped moving";
        return;
    }
    if (!is_known(meter->counter_j)) {
        meter->counted_j = meter->integrated_j; /* it may first answer late */
    } else if (step_j < 0 || step_j > MAX_POWER_W * (span_s + 1)) {
        meter->counted_j += known_or(meter->latest.power_w, 0) * span_s; /* a driver reload restarts it */
    } else {
        meter->counted_j += step_j;
        if (uses_counter(meter) && span_s > 0) {
            reading->power_w = step_j / span_s;
            reading->from_s = meter->counter_moved_s - COUNTER_AGE_S;
        }
    }
    meter->counter_j = counter_j;
    meter->counter_moved_s = now_s;
}

/* Power readings can keep catching the same moment of a frame, so a counter is dropped only when its
 * mean lies well outside everything that they have shown. */
static void compare_sources(gpu_meter *meter, const meter_reading *reading) {
    if (meter->round * METER_PERIOD_S < COMPARE_FROM_S || !uses_counter(meter)) return;
    meter->lowest_w = fmin(meter->lowest_w, reading->fresh.power_w);
    meter->highest_w = fmax(meter->highest_w, reading->fresh.power_w);
    double span_s = reading->to_s - reading->from_s;
    if (!is_known(reading->power_w) || span_s > 1) return; /* across a pause, no power was read */
    meter->compared_j += reading->power_w * span_s;
    meter->compared_s += span_s;
    double mean_w = meter->compared_j / meter->compared_s;
    if (meter->compared_s >= COMPARE_FOR_S &&
        (mean_w > MAX_DISAGREEMENT * meter->highest_w || mean_w < meter->lowest_w / MAX_DISAGREEMENT))
        meter->counter_fault = "the energy counter disagrees with the power readings";
}

bool meter_sample(gpu_meter *meter, gpu *card, double now_s, meter_reading *reading, part_error *error) {
    *reading = (meter_reading){.power_w = UNKNOWN, .to_s = now_s - COUNTER_AGE_S};
    if (!gpu_read(card, choose_readings(meter), now_s, &reading->fresh, error)) return false;
    double span_s = known_or(now_s - meter->last_s, 0), before_w = meter->latest.power_w;
    meter->round++;
    meter->last_s = now_s;
    keep_latest(meter, &reading->fresh);
    follow_counter(meter, reading);
    /* Across a pause nothing was read; the counter, where there is one, knows better. */
    if (span_s > 1 && uses_counter(meter) && meter->counter_moved_s == now_s) {
        meter->integrated_j = meter->counted_j;
    } else if (is_known(meter->latest.power_w)) {
        meter->integrated_j +=
            span_s * (known_or(before_w, meter->latest.power_w) + meter->latest.power_w) / 2;
        meter->integrated_s += span_s;
    }
    compare_sources(meter, reading);
    if (!uses_counter(meter)) {
        reading->power_w = reading->fresh.power_w;
        reading->from_s = reading->to_s - card->power_window_s;
    }
    return true;
}

static bool has_counted(const gpu_meter *meter) { return uses_counter(meter) && meter->counted_j > 0; }

const char *meter_energy_source(const gpu_meter *meter) {
    if (has_counted(meter)) return "counter";
    return meter->integrated_s > 0 ? "power" : NULL;
}

double meter_energy_j(const gpu_meter *meter) {
    if (!meter_energy_source(meter)) return UNKNOWN;
    return has_counted(meter) ? meter->counted_j : meter->integrated_j;
}

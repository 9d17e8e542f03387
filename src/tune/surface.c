#include "tune/surface.h"

#include "base/number.h"

#include <cminpack.h>

enum {
    POWER_SCALE,
    TIME_SCALE,
    FIXED_TIME,
    MEMORY_TIME,
    SERIAL,
    STATIC_POWER,
    MEMORY_POWER,
    TRAFFIC_POWER,
    CLOCK_POWER,
    KNEE,
    VOLTAGE_RISE,
    HELD_CLOCK,
    CAP_USE,
    CAP_SOFTNESS,
    PARAMETERS
};
enum { MAX_RESIDUALS = 2 * SURFACE_MAX_SAMPLES + PARAMETERS, MAX_EVALUATIONS = 12 * (PARAMETERS + 1) };

static const double FIT_ERROR = 0.01; /* of a sample from its surface: noise, and what the equations miss */
/* Drawing wider than the prior lets a few dozen guesses cover odd cards and workloads too. */
static const double DRAW_SPREAD = 1.3;
static const double KNEE_ROUNDING = 0.0005;
static const double LOWEST_CLOCK = 0.08, UNCAPPED_CLOCK = 4;
/* cminpack's steps are in proportion to the parameters, so these are kept away from 0. */
static const double SHIFT = 10;

static double logistic(double value) { return 1 / (1 + exp(-value)); }

/* The larger of two positive numbers when `blend` is 0, and their sum when it is 1. */
static double blended_max(double left, double right, double blend) {
    return (left + right + sqrt(square(left - right) + 4 * blend * left * right)) / 2;
}

static surface_point running_at(const surface *guess, double clock, double memory) {
    double rate =
        guess->time_scale / (guess->fixed_time + blended_max(guess->core_time / clock,
                                                             guess->memory_time / memory, guess->serial));
    double voltage = 1 + guess->voltage_rise * (blended_max(clock, guess->knee, KNEE_ROUNDING) - guess->knee);
    double top_voltage = 1 + guess->voltage_rise * (1 - guess->knee);
    double core_power =
        square(voltage / top_voltage) * (guess->clock_power * clock + guess->work_power * rate);
    double rest = guess->static_power + guess->memory_power * memory + guess->traffic_power * rate;
    return (surface_point){
        .clock = clock, .power = guess->power_scale * (rest + core_power), .throughput = rate};
}

/* Power rises smoothly with the clock, so false position (the Illinois kind) needs few steps. */
double surface_capped_clock(const surface *guess, surface_setting setting) {
    if (!is_known(setting.cap)) return UNKNOWN;
    double allowed = sqrt(setting.cap * guess->cap_use), old = LOWEST_CLOCK, clock = UNCAPPED_CLOCK;
    double old_excess = sqrt(running_at(guess, old, setting.memory).power) - allowed;
    double excess = sqrt(running_at(guess, clock, setting.memory).power) - allowed;
    if (old_excess >= 0) return LOWEST_CLOCK;
    if (excess <= 0) return UNCAPPED_CLOCK;
    for (int step = 0; step < 30 && fabs(excess) > 1e-7; step++) {
        double next = clock - excess * (clock - old) / (excess - old_excess);
        double next_excess = sqrt(running_at(guess, next, setting.memory).power) - allowed;
        if (next_excess * excess < 0) {
            old = clock;
            old_excess = excess;
        } else {
            old_excess /= 2;
        }
        clock = next;
        excess = next_excess;
    }
    return clock;
}

surface_point surface_at(const surface *guess, surface_setting setting, double capped_clock) {
    double ceiling = fmin(setting.core, guess->held_clock), clock = ceiling;
    if (is_known(capped_clock))
        clock *= capped_clock / blended_max(ceiling, capped_clock, guess->cap_softness);
    surface_point point = running_at(guess, clock, setting.memory);
    point.throttling = 1 - clock / ceiling;
    return point;
}

/* The prior: each of `z` is a standard normal deviate. */
static surface surface_from(const double z[PARAMETERS]) {
    surface guess = {.fixed_time = exp(-3 + 1.8 * z[FIXED_TIME]),
                     .core_time = 1,
                     .memory_time = exp(-0.7 + 1.0 * z[MEMORY_TIME]),
                     .serial = logistic(-2.5 + 2 * z[SERIAL]),
                     .static_power = exp(-0.7 + 0.7 * z[STATIC_POWER]),
                     .memory_power = exp(-1.4 + 0.7 * z[MEMORY_POWER]),
                     .traffic_power = exp(-2 + 1.0 * z[TRAFFIC_POWER]),
                     .clock_power = exp(-0.5 + 0.9 * z[CLOCK_POWER]),
                     .work_power = 1,
                     .knee = 0.3 + 0.75 * logistic(0.1 + 0.9 * z[KNEE]),
                     .voltage_rise = exp(0.1 + 0.6 * z[VOLTAGE_RISE]),
                     .held_clock = 1 - 0.4 * logistic(-3.5 + 2 * z[HELD_CLOCK]),
                     .cap_use = 1.02 - 0.5 * logistic(-2.8 + 1.0 * z[CAP_USE]),
                     .cap_softness = 0.3 * logistic(-5 + 2 * z[CAP_SOFTNESS])};
    guess.time_scale = guess.fixed_time + blended_max(guess.core_time, guess.memory_time, guess.serial);
    guess.power_scale = exp(0.05 + 0.25 * z[POWER_SCALE]) / (guess.static_power + guess.memory_power +
                                                             guess.traffic_power + guess.clock_power + 1);
    /* The terms that follow the rate of work keep their size, whatever its unit. */
    double speed = exp(0.3 * z[TIME_SCALE]);
    guess.time_scale *= speed;
    guess.traffic_power /= speed;
    guess.work_power /= speed;
    return guess;
}

typedef struct {
    const surface_sample *samples;
    int count;
    double drawn[PARAMETERS];
} fit_problem;

static surface unshifted(const double *shifted) {
    double z[PARAMETERS];
    for (int i = 0; i < PARAMETERS; i++) z[i] = clamp(shifted[i] - SHIFT, -SHIFT, SHIFT);
    return surface_from(z);
}

/* One wild sample must not bend the surface. */
static double standard_error(double predicted, double measured) {
    double error = log(predicted / measured) / FIT_ERROR;
    return error / sqrt(sqrt(1 + square(error / 4)));
}

static int find_residuals(void *context, int rows, int columns, const double *shifted, double *out,
                          int flag) {
    (void)rows, (void)columns, (void)flag;
    const fit_problem *problem = context;
    surface guess = unshifted(shifted);
    for (const surface_sample *sample = problem->samples; sample < problem->samples + problem->count;
         sample++) {
        surface_point point =
            surface_at(&guess, sample->setting, surface_capped_clock(&guess, sample->setting));
        *out++ = standard_error(point.power, sample->power);
        *out++ = standard_error(point.throughput, sample->throughput);
    }
    for (int i = 0; i < PARAMETERS; i++) out[i] = shifted[i] - SHIFT - problem->drawn[i];
    return 0;
}

double surface_fit(const surface_sample *samples, int count, random_stream random, surface *guess) {
    enum { N = PARAMETERS };
    fit_problem problem = {.samples = samples, .count = count};
    double shifted[N], scales[N], qtf[N], scratch[3][N];
    double errors[MAX_RESIDUALS], jacobian[MAX_RESIDUALS * N], rows_scratch[MAX_RESIDUALS];
    for (int i = 0; i < N; i++) {
        problem.drawn[i] = DRAW_SPREAD * random_normal(&random);
        shifted[i] = problem.drawn[i] + SHIFT;
        scales[i] = 1;
    }
    int order[N], evaluations, rows = 2 * count + N;
    lmdif(find_residuals, &problem, rows, N, shifted, errors, 1e-2, 1e-4, 0, MAX_EVALUATIONS, 1e-9, scales, 2,
          0.05, 0, &evaluations, jacobian, rows, order, qtf, scratch[0], scratch[1], scratch[2],
          rows_scratch);
    *guess = unshifted(shifted);
    return square(enorm(2 * count, errors));
}

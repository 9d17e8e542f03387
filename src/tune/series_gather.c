/* From trials to points: a mean and an interval for each setting. */
#include "tune/series_steps.h"

#include <stdlib.h>

typedef struct {
    const series_point *points, *wanted;
} point_key;

static bool has_key(const void *context, int item) {
    const point_key *key = context;
    return limits_are_same(key->points[item].setting, key->wanted->setting) &&
           key->points[item].clock_observed == key->wanted->clock_observed;
}

static uint64_t hash_of(gpu_limits setting) {
    const double controls[] = {known_or(setting.cap_w, -1), known_or(setting.core_mhz, -1),
                               known_or(setting.memory_mhz, -1)};
    return hash_bytes(0, controls, sizeof controls);
}

int series_index_enter(hash_index *index, const series_point *points, int fresh) {
    return hash_index_enter(index, hash_of(points[fresh].setting), has_key,
                            &(point_key){points, &points[fresh]}, fresh);
}

int series_index_find(const hash_index *index, const series_point *points, const series_point *wanted) {
    return hash_index_find(index, hash_of(wanted->setting), has_key, &(point_key){points, wanted});
}

static bool assign_points(const series_work *work) {
    sweep_series *series = work->series;
    hash_index index = {0};
    int found = 0;
    for (int i = 0; found >= 0 && i < series->row_count; i++) {
        series_trial *trial = work->trials[i];
        series_point *fresh = &series->points[series->point_count];
        *fresh = (series_point){.setting = trial->setting};
        if (work->clocks_mhz && trial->is_foreign) {
            fresh->setting.core_mhz = work->clocks_mhz[i];
            fresh->clock_observed = is_known(work->clocks_mhz[i]);
        }
        found = trial->point = series_index_enter(&index, series->points, series->point_count);
        series->point_count += found == series->point_count;
    }
    hash_index_free(&index);
    return found >= 0;
}

/* Welford's method. */
typedef struct {
    double mean, squares;
    int count;
} tally;

static void count_in(tally *sum, double value) {
    if (!is_known(value)) return;
    double step = value - sum->mean;
    sum->mean += step / ++sum->count;
    sum->squares += step * (value - sum->mean);
}

double series_critical_t(const series_work *work, int degrees) {
    if (degrees > SERIES_MAX_DEGREES) degrees = SERIES_MAX_DEGREES;
    if (work->critical_t[degrees] == 0) work->critical_t[degrees] = student_critical(0.05, degrees);
    return work->critical_t[degrees];
}

static estimate conclude(const series_work *work, tally sum) {
    if (sum.count < 2) return (estimate){sum.count ? sum.mean : UNKNOWN, UNKNOWN};
    return (estimate){sum.mean, series_critical_t(work, sum.count - 1) *
                                    sqrt(sum.squares / (sum.count - 1) / sum.count)};
}

static void measure_point(const series_work *work, series_point *point, int first, const int *next) {
    tally power = {0}, throughput = {0}, merit = {0}, energy = {0}, host = {0}, clock = {0},
          temperature = {0};
    for (int i = first; i >= 0; i = next[i]) {
        const series_trial *trial = work->trials[i];
        point->failures += trial->status != TRIAL_OK;
        bool broke = trial->status != TRIAL_OK && trial->status != TRIAL_NOT_SET;
        /* That a setting was once refused must not hide that it also crashed. */
        if (broke || point->failure == TRIAL_OK) point->failure = trial->status;
        point->unstable |= broke;
        work->series->incomplete_rows += trial->status == TRIAL_OK && !trial_has_figures(trial);
        if (!trial_has_figures(trial)) continue;
        count_in(&power, trial->power_w);
        count_in(&throughput, trial->throughput);
        count_in(&merit, trial_merit(trial, work->objective));
        count_in(&energy,
                 objective_power_w(work->objective, trial->power_w, trial->host_w) / trial->throughput);
        count_in(&host, trial->host_w);
        count_in(&clock, known_or(trial->observed_core_mhz,
                                  work->clocks_mhz && trial->is_foreign ? trial->setting.core_mhz : UNKNOWN));
        count_in(&temperature, trial->temperature_c);
    }
    point->runs = power.count;
    point->power_w = conclude(work, power);
    point->throughput = conclude(work, throughput);
    point->energy_margin = conclude(work, energy).margin / energy.mean;
    point->host_w = conclude(work, host).mean;
    point->observed_core_mhz = conclude(work, clock).mean;
    point->temperature_c = conclude(work, temperature).mean;
    /* Of the means, so that it agrees with the figures beside it. */
    double counted_w = objective_power_w(work->objective, point->power_w.mean, point->host_w);
    point->merit = (estimate){objective_merit(work->objective, counted_w, point->throughput.mean),
                              conclude(work, merit).margin};
}

bool series_gather(series_work *work) {
    sweep_series *series = work->series;
    if (!assign_points(work)) return false;
    /* A list of each point's trials. */
    int *first = calloc((size_t)series->point_count + (size_t)series->row_count + 1, sizeof *first);
    if (!first) return false;
    int *next = first + series->point_count;
    for (int i = 0; i < series->point_count; i++) first[i] = -1;
    for (int i = series->row_count - 1; i >= 0; i--) {
        next[i] = first[work->trials[i]->point];
        first[work->trials[i]->point] = i;
    }
    for (int i = 0; i < series->point_count; i++) measure_point(work, &series->points[i], first[i], next);
    free(first);
    return true;
}

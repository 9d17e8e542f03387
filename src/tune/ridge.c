#include "tune/ridge.h"

#include "base/number.h"

#include <cminpack.h>
#include <stdlib.h>

enum { THRESHOLD, VOLTAGE_SCALE, CLOCK_SCALE, POWER_LIMIT, PARAMETERS };
enum { CALIBRATION_RUNS = 10, STARTS = 5 };

static const double SPAN = 0.1; /* of the clocks to try, on either side of the ridge */

/* The clocks count from the lowest, and the powers are multiples of the least. */
typedef struct {
    int count;
    double ghz[CALIBRATION_RUNS], power[CALIBRATION_RUNS], most_power;
} calibration;

/* cminpack has no bounds, so each parameter is an angle that stands for a fraction of its range. */
static double fraction_of(double angle) { return square(sin(angle)); }

static double threshold_ghz(const calibration *runs, const double *angles) {
    return fraction_of(angles[THRESHOLD]) * runs->ghz[runs->count - 1];
}

static int find_residuals(void *context, int rows, int columns, const double *angles, double *out, int flag) {
    (void)columns, (void)flag;
    const calibration *runs = context;
    double limit = runs->most_power * (0.9 + 0.2 * fraction_of(angles[POWER_LIMIT]));
    for (int i = 0; i < rows; i++) {
        double above_ghz = fmax(0, runs->ghz[i] - threshold_ghz(runs, angles));
        double voltage = 1 + fraction_of(angles[VOLTAGE_SCALE]) * above_ghz;
        out[i] = fmin(limit, 1 + fraction_of(angles[CLOCK_SCALE]) * runs->ghz[i] * square(voltage)) -
                 runs->power[i];
    }
    return 0;
}

static calibration calibrate(const ridge_sample *line, int count) {
    calibration runs = {.count = count < CALIBRATION_RUNS ? count : CALIBRATION_RUNS};
    double least_w = INFINITY;
    for (int i = 0; i < runs.count; i++) {
        const ridge_sample *sample = &line[lround((double)i * (count - 1) / (runs.count - 1))];
        runs.ghz[i] = (sample->core_mhz - line[0].core_mhz) / 1000;
        runs.power[i] = sample->power_w;
        least_w = fmin(least_w, sample->power_w);
    }
    for (int i = 0; i < runs.count; i++) {
        runs.power[i] /= least_w;
        runs.most_power = fmax(runs.most_power, runs.power[i]);
    }
    return runs;
}

/* The original starts once, from the middle clock. More starts keep it from losing to a local minimum. */
static double fit_threshold_ghz(calibration runs) {
    double least_norm = INFINITY, threshold = 0;
    for (int start = 0; start < STARTS; start++) {
        double angles[PARAMETERS] = {asin(sqrt((start + 0.5) / STARTS)), 1.2, 1.2, M_PI_4};
        double residuals[CALIBRATION_RUNS], work[(CALIBRATION_RUNS + 5) * PARAMETERS + CALIBRATION_RUNS];
        int pivots[PARAMETERS];
        lmdif1(find_residuals, &runs, runs.count, PARAMETERS, angles, residuals, 1e-8, pivots, work,
               COUNT_OF(work));
        double norm = enorm(runs.count, residuals);
        if (!(norm < least_norm)) continue;
        least_norm = norm;
        threshold = threshold_ghz(&runs, angles);
    }
    return threshold;
}

static const ridge_sample *nearest(const ridge_sample *line, int count, double mhz) {
    const ridge_sample *best = line;
    for (const ridge_sample *sample = line; sample < line + count; sample++)
        if (fabs(sample->core_mhz - mhz) < fabs(best->core_mhz - mhz)) best = sample;
    return best;
}

static int compare_clocks(const void *left_item, const void *right_item) {
    const ridge_sample *left = left_item, *right = right_item;
    return compare_numbers(left->core_mhz, right->core_mhz);
}

int ridge_choose(ridge_sample *line, int count, int budget, double *ridge_mhz, int ids[RIDGE_MAX_TRIALS]) {
    if (count < PARAMETERS) return 0;
    qsort(line, (size_t)count, sizeof *line, compare_clocks);
    double fitted_mhz = line[0].core_mhz + 1000 * fit_threshold_ghz(calibrate(line, count));
    *ridge_mhz = nearest(line, count, fitted_mhz)->core_mhz;
    int steps = clamp_int(budget, 1, RIDGE_MAX_TRIALS), chosen = 0;
    for (int i = 0; i < steps; i++) {
        double offset = steps > 1 ? 2.0 * i / (steps - 1) - 1 : 0;
        int id = nearest(line, count, *ridge_mhz * (1 + SPAN * offset))->id;
        if (!chosen || ids[chosen - 1] != id) ids[chosen++] = id;
    }
    return chosen;
}

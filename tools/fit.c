#include "fit.h"

#include "base/number.h"

#include <cminpack.h>
#include <stdlib.h>

/* A workload's own parameters come first, so that a refit frees a prefix of the list. */
enum { STATIC_SHARE, CLOCK_BOUND, WORKLOAD_PARAMETERS, KNEE = WORKLOAD_PARAMETERS, RISE, CARD_PARAMETERS };
enum { MIN_CLOCKS = 5, STARTS = 12, BISECTIONS = 50 };
static const double MAX_STATIC_SHARE = 0.98, LOWEST_CLOCK_SHARE = 0.01;

/* Logarithms of model over measurement. */
typedef struct {
    double power, throughput;
} log_ratio;

typedef struct {
    const workload *const *loads;
    int load_count, parameter_count;
    card_curve base;
    double knee_low_mhz, knee_high_mhz;
} problem;

static double clock_at_power(const card_curve *curve, double power_w) {
    double low_mhz = LOWEST_CLOCK_SHARE * curve->top_mhz, high_mhz = curve->top_mhz;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle_mhz = (low_mhz + high_mhz) / 2;
        *(card_curve_power_w(curve, middle_mhz) < power_w ? &low_mhz : &high_mhz) = middle_mhz;
    }
    return high_mhz;
}

static log_ratio compare_row(const card_curve *curve, const workload *load, int index) {
    const sweep_point *point = &load->points[index];
    double mhz = point->core_mhz;
    double power = log(card_curve_power_w(curve, mhz) / point->power_w);
    if (!load->has_clocks) {
        double power_share = point->power_w / load->points[load->count - 1].power_w;
        mhz = clock_at_power(curve, power_share * card_curve_power_w(curve, curve->top_mhz));
        power = UNKNOWN;
    }
    return (log_ratio){power, log(card_curve_speed(curve, mhz) / point->throughput)};
}

/* In logarithms the best scale is a mean, which spares the optimiser two parameters for each workload. */
static log_ratio best_scale(const card_curve *curve, const workload *load) {
    log_ratio mean = {0, 0};
    for (int i = 0; i < load->count; i++) {
        log_ratio row = compare_row(curve, load, i);
        mean.power += row.power / load->count;
        mean.throughput += row.throughput / load->count;
    }
    return mean;
}

static void add_error(error_size *size, double log_error, int count) {
    double relative = fabs(expm1(log_error));
    size->mean = known_or(size->mean, 0) + relative / count;
    size->worst = fmax(size->worst, relative);
}

static fit_score score_rows(const card_curve *curve, const workload *load, int count, log_ratio scale) {
    fit_score score = {{UNKNOWN, UNKNOWN}, {UNKNOWN, UNKNOWN}};
    for (int i = 0; i < count; i++) {
        log_ratio row = compare_row(curve, load, i);
        add_error(&score.power, row.power - scale.power, count);
        add_error(&score.throughput, row.throughput - scale.throughput, count);
    }
    return score;
}

/* MINPACK has no bounds, so each parameter is an angle whose squared sine spans its range. */
static double within(double angle, double low, double high) {
    return low + (high - low) * square(sin(angle));
}

/* Draws one watt at top_mhz. */
static card_curve unit_curve(const problem *fit, const double *angles) {
    card_curve curve = fit->base;
    if (fit->parameter_count == CARD_PARAMETERS) {
        curve.knee_mhz = within(angles[KNEE], fit->knee_low_mhz, fit->knee_high_mhz);
        curve.voltage_rise = within(angles[RISE], 0, FIT_MAX_VOLTAGE_RISE);
    }
    curve.clock_bound = within(angles[CLOCK_BOUND], 0, 1);
    double static_share = within(angles[STATIC_SHARE], 0, MAX_STATIC_SHARE);
    curve.static_w = 0;
    curve.dynamic_w = 1;
    curve.dynamic_w = (1 - static_share) / card_curve_power_w(&curve, curve.top_mhz);
    curve.static_w = static_share;
    return curve;
}

static int find_residuals(void *context, int residual_count, int parameter_count, const double *angles,
                          double *residuals, int flag) {
    (void)residual_count, (void)parameter_count, (void)flag;
    const problem *fit = context;
    card_curve curve = unit_curve(fit, angles);
    for (int i = 0; i < fit->load_count; i++) {
        const workload *load = fit->loads[i];
        log_ratio scale = best_scale(&curve, load);
        for (int j = 0; j < load->count; j++) {
            log_ratio row = compare_row(&curve, load, j);
            *residuals++ = known_or(row.power - scale.power, 0);
            *residuals++ = known_or(row.throughput - scale.throughput, 0);
        }
    }
    return 0;
}

/* The knee is a corner, with local minima between rows, so the search starts from several places. */
static bool solve(problem *fit, card_curve *best, part_error *error) {
    int residual_count = 0, pivots[CARD_PARAMETERS];
    for (int i = 0; i < fit->load_count; i++) residual_count += 2 * fit->loads[i]->count;
    int work_count = (residual_count + 5) * fit->parameter_count + residual_count;
    double *residuals = calloc((size_t)residual_count + (size_t)work_count, sizeof *residuals);
    if (!residuals) return FAIL_MEMORY(error);
    double least_norm = INFINITY;
    for (int start = 0; start < STARTS; start++) {
        double spread = asin(sqrt((start + 0.5) / STARTS));
        double angles[CARD_PARAMETERS] = {[STATIC_SHARE] = 0.5, [CLOCK_BOUND] = 1, [RISE] = 0.3};
        angles[fit->parameter_count == CARD_PARAMETERS ? KNEE : STATIC_SHARE] = spread;
        int status = lmdif1(find_residuals, fit, residual_count, fit->parameter_count, angles, residuals,
                            1e-12, pivots, residuals + residual_count, work_count);
        double norm = enorm(residual_count, residuals);
        if (status <= 0 || !(norm < least_norm)) continue;
        least_norm = norm;
        *best = unit_curve(fit, angles);
    }
    free(residuals);
    return isfinite(least_norm) || FAIL(error, ERROR_INVALID, "no curve fits %s", fit->loads[0]->name);
}

bool fit_accepts(const workload *load, part_error *error) {
    if (load->copied_throughput)
        return FAIL(error, ERROR_INVALID, "%s has the same throughput column as another workload",
                    load->name);
    int clocks = 0;
    for (int i = 0; load->has_clocks && i < load->count; i++)
        clocks += i == 0 || load->points[i].core_mhz > load->points[i - 1].core_mhz;
    return clocks >= MIN_CLOCKS ||
           FAIL(error, ERROR_INVALID, "a fit needs %d different core_mhz values, but %s has %d", MIN_CLOCKS,
                load->name, clocks);
}

bool fit_card(const workload *const *loads, int count, known_curve known, card_curve *curve,
              part_error *error) {
    double low_mhz = INFINITY, high_mhz = 0;
    for (int i = 0; i < count; i++) {
        if (!fit_accepts(loads[i], error)) return false;
        low_mhz = fmin(low_mhz, loads[i]->points[0].core_mhz);
        high_mhz = fmax(high_mhz, loads[i]->points[loads[i]->count - 1].core_mhz);
    }
    double top_mhz = known_or(known.top_mhz, high_mhz);
    if (top_mhz <= low_mhz)
        return FAIL(error, ERROR_INVALID, "the top clock must be above the lowest one swept, %g MHz",
                    low_mhz);
    if (known.knee_mhz > top_mhz)
        return FAIL(error, ERROR_INVALID, "the knee must not be above the top clock, %g MHz", top_mhz);
    card_curve base = {.top_mhz = top_mhz, .knee_mhz = known.knee_mhz, .voltage_rise = known.voltage_rise};
    int parameter_count = is_known(known.knee_mhz) ? WORKLOAD_PARAMETERS : CARD_PARAMETERS;
    problem fit = {loads, count, parameter_count, base, low_mhz, fmin(high_mhz, top_mhz)};
    if (!solve(&fit, curve, error)) return false;
    double top_w = 0;
    for (int i = 0; i < count; i++) top_w += exp(-best_scale(curve, loads[i]).power) / count;
    curve->static_w *= top_w;
    curve->dynamic_w *= top_w;
    return true;
}

fit_score score_as_is(const card_curve *curve, const workload *load) {
    return score_rows(curve, load, load->count - 1, compare_row(curve, load, load->count - 1));
}

fit_score score_best_scale(const card_curve *curve, const workload *load) {
    return score_rows(curve, load, load->count, best_scale(curve, load));
}

bool score_refitted(const card_curve *curve, const workload *load, fit_score *score, part_error *error) {
    problem fit = {.loads = &load, .load_count = 1, .parameter_count = WORKLOAD_PARAMETERS, .base = *curve};
    card_curve own = *curve;
    if (!solve(&fit, &own, error)) return false;
    *score = score_best_scale(&own, load);
    return true;
}

/* The reference, the best setting, and those that cannot be told from it. */
#include "tune/series_steps.h"

enum { CONTROLS = 3, OWN_SPREAD_RUNS = 5, TEST_MAX_DEGREES = 100 };
static const double RISK = 0.05, NEVER_SIGNIFICANT_T = 1.96;

/* A control that is left alone is at its highest. */
static double height(const series_point *point, int control) {
    const double controls[CONTROLS] = {point->setting.cap_w, point->setting.core_mhz,
                                       point->setting.memory_mhz};
    return known_or(controls[control % CONTROLS], INFINITY);
}

static bool is_higher(const series_point *point, const series_point *other, int first_control) {
    for (int control = first_control; control < first_control + CONTROLS; control++)
        if (height(point, control) != height(other, control))
            return height(point, control) > height(other, control);
    return false;
}

static bool fits_baseline(gpu_limits setting, gpu_limits baseline) {
    return limits_are_same(setting, (gpu_limits){known_or(baseline.cap_w, setting.cap_w),
                                                 known_or(baseline.core_mhz, setting.core_mhz),
                                                 known_or(baseline.memory_mhz, setting.memory_mhz)});
}

/* On a grid one setting is the highest in every control. Otherwise: the fastest of those highest in one. */
static int find_highest(const series_work *work, bool must_be_measured) {
    const series_point *points = work->series->points;
    int chosen = -1;
    for (int control = 0; control < CONTROLS; control++) {
        int top = -1;
        for (int i = 0; i < work->series->point_count; i++)
            if ((points[i].runs > 0 || (!must_be_measured && points[i].failure != TRIAL_NOT_SET)) &&
                fits_baseline(points[i].setting, work->options->baseline) &&
                (top < 0 || is_higher(&points[i], &points[top], control)))
                top = i;
        if (top < 0 || points[top].runs == 0) return -1;
        if (chosen < 0 || points[top].throughput.mean > points[chosen].throughput.mean) chosen = top;
    }
    return chosen;
}

/* Of one run's merit, as a fraction of the mean. */
typedef struct {
    double variance;
    int degrees;
} spread;

static spread own_spread(const series_work *work, const series_point *point) {
    if (!is_known(point->merit.margin)) return (spread){0, 0};
    double standard_error = point->merit.margin / series_critical_t(work, point->runs - 1);
    return (spread){point->runs * square(standard_error / point->merit.mean), point->runs - 1};
}

static spread pooled_spread(const series_work *work) {
    spread pooled = {0, 0};
    for (int i = 0; i < work->series->point_count; i++) {
        if (work->series->points[i].unstable) continue;
        spread own = own_spread(work, &work->series->points[i]);
        pooled.variance += own.variance * own.degrees;
        pooled.degrees += own.degrees;
    }
    if (pooled.degrees > 0) pooled.variance /= pooled.degrees;
    return pooled;
}

/* A t-test on the log of the merit: Welch's where both have repeats enough, else with the pooled spread. */
static bool is_worse(const series_work *work, const series_point *point, spread pooled, double tails) {
    const series_point *best = &work->series->points[work->series->best];
    if (point->merit.mean == best->merit.mean || pooled.degrees == 0)
        return point->merit.mean < best->merit.mean;
    bool use_own = point->runs >= OWN_SPREAD_RUNS && best->runs >= OWN_SPREAD_RUNS;
    double one = (use_own ? own_spread(work, point) : pooled).variance / point->runs;
    double other = (use_own ? own_spread(work, best) : pooled).variance / best->runs;
    if (one + other == 0) return true;
    double degrees =
        use_own ? square(one + other) / (square(one) / (point->runs - 1) + square(other) / (best->runs - 1))
                : pooled.degrees;
    double t = log(best->merit.mean / point->merit.mean) / sqrt(one + other);
    return t > NEVER_SIGNIFICANT_T && student_tails(t, (int)fmin(degrees, TEST_MAX_DEGREES)) < tails;
}

/* The best may be so by luck, the more easily the more settings there are. Sharing the risk among them keeps
 * the true best among the ties 95% of the time. */
static void find_ties(const series_work *work, int allowed_count) {
    sweep_series *series = work->series;
    spread pooled = pooled_spread(work);
    series->spread_known = pooled.degrees > 0;
    double tails = fmin(RISK, 2 * RISK / fmax(allowed_count - 1, 1));
    for (int i = 0; i < series->point_count; i++)
        series->points[i].ties_best = i != series->best && series->points[i].allowed &&
                                      !is_worse(work, &series->points[i], pooled, tails);
}

static const char *find_problem(const series_work *work) {
    const sweep_series *series = work->series;
    bool measured = false, stable = false, has_merit = false, has_power = false;
    for (int i = 0; i < series->point_count; i++) {
        measured |= series->points[i].runs > 0;
        stable |= series->points[i].runs > 0 && !series->points[i].unstable;
        has_merit |= is_known(series->points[i].merit.mean);
    }
    for (int i = 0; i < series->row_count; i++) has_power |= is_known(work->trials[i]->power_w);
    if (series->incomplete_rows == 0 && !measured) return "every trial failed";
    if (!measured)
        return has_power ? "no row has both power_w and throughput" : "power_w is empty or N/A in every row";
    if (!stable) return "every setting failed at least once";
    if (!has_merit) return "the whole machine was asked for, but no trial has the host's power (host_w)";
    if (series->reference < 0) return "the setting that a slowdown counts from was not measured";
    return "no stable setting is within the slowdown";
}

void series_choose(const series_work *work) {
    sweep_series *series = work->series;
    series->reference = find_highest(work, work->objective->kind != OBJECTIVE_SLOWDOWN);
    double full_throughput =
        series->reference < 0 ? UNKNOWN : series->points[series->reference].throughput.mean;
    int allowed_count = 0;
    for (int i = 0; i < series->point_count; i++) {
        series_point *point = &series->points[i];
        point->allowed = !point->unstable && is_known(point->merit.mean) &&
                         objective_allows(work->objective, point->throughput.mean, full_throughput);
        allowed_count += point->allowed;
        if (point->allowed &&
            (series->best < 0 || point->merit.mean > series->points[series->best].merit.mean))
            series->best = i;
    }
    find_ties(work, allowed_count);
    series->problem = series->best < 0 ? find_problem(work) : NULL;
}

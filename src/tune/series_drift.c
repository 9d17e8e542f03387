/* Whether the repeats of a setting moved with time or heat. Each trial is taken against the mean of its own
 * setting, so that no difference between settings can pass for drift. */
#include "tune/series_steps.h"

#include <stdlib.h>

enum { MIN_DEGREES = 2 };
static const double RISK = 0.005;      /* for each of the two tests */
static const double MIN_CHANGE = 0.01; /* less is not worth a warning, however sure */
/* Repeats that follow one another say nothing of the sweep as a whole: they must hold this much of its
 * variance in time. */
static const double MIN_TIME_SHARE = 0.2;

typedef enum { TIME, MERIT, TEMPERATURE } quantity;

typedef struct {
    const series_work *work;
    bool has_times;
    struct setting_mean {
        double x, y;
        int count;
    } * means;
} drift_check;

static double value_of(const drift_check *check, int index, quantity which) {
    const series_trial *trial = check->work->trials[index];
    if (!trial_has_figures(trial)) return UNKNOWN;
    if (which == TIME) return check->has_times ? trial->started_s : index;
    return which == MERIT ? log(trial_merit(trial, check->work->objective)) : trial->temperature_c;
}

typedef struct {
    double slope, tails, x_variance;
} trend;

/* Least squares, with a level of its own for each setting. */
static trend fit(const drift_check *check, quantity across, quantity up) {
    const sweep_series *series = check->work->series;
    for (int i = 0; i < series->point_count; i++) check->means[i] = (struct setting_mean){0};
    double xx = 0, xy = 0, yy = 0;
    int repeats = 0;
    for (int i = 0; i < series->row_count; i++) {
        struct setting_mean *mean = &check->means[check->work->trials[i]->point];
        double x = value_of(check, i, across), y = value_of(check, i, up);
        if (!is_known(x + y)) continue;
        double x_step = x - mean->x, y_step = y - mean->y;
        repeats += mean->count++ > 0;
        mean->x += x_step / mean->count;
        mean->y += y_step / mean->count;
        xx += x_step * (x - mean->x);
        xy += x_step * (y - mean->y);
        yy += y_step * (y - mean->y);
    }
    int degrees = repeats - 1;
    if (degrees < MIN_DEGREES || !(xx > 0)) return (trend){UNKNOWN, UNKNOWN, UNKNOWN};
    double t = xy / sqrt(fmax(xx * yy - xy * xy, 1e-12 * xx * yy) / degrees);
    return (trend){xy / xx, student_tails(t, degrees < SERIES_MAX_DEGREES ? degrees : SERIES_MAX_DEGREES),
                   xx / repeats};
}

static series_drift find_drift(const drift_check *check) {
    double first = UNKNOWN, last = UNKNOWN;
    for (int i = 0; i < check->work->series->row_count; i++) {
        first = fmin(first, value_of(check, i, TIME));
        last = fmax(last, value_of(check, i, TIME));
    }
    double span = last - first, even_variance = square(span) / 12;
    trend with_time = fit(check, TIME, MERIT);
    if (!(with_time.x_variance >= MIN_TIME_SHARE * even_variance)) return check->work->series->drift;
    series_drift drift = {true, false, expm1(with_time.slope * span),
                          fit(check, TIME, TEMPERATURE).slope * span};
    drift.found = with_time.tails < RISK && fabs(drift.merit_change) >= MIN_CHANGE;
    /* A card warms quickly and then levels off, which a line in time fits badly. */
    trend with_heat = fit(check, TEMPERATURE, MERIT);
    double heat_change = expm1(with_heat.slope * drift.temperature_change_c);
    if (!drift.found && with_heat.tails < RISK && fabs(heat_change) >= MIN_CHANGE) {
        drift.found = true;
        drift.merit_change = heat_change;
    }
    return drift;
}

bool series_check_drift(const series_work *work) {
    sweep_series *series = work->series;
    series->drift = (series_drift){false, false, UNKNOWN, UNKNOWN};
    if (series->row_count - series->point_count <= MIN_DEGREES) return true;
    drift_check check = {work, true, calloc((size_t)series->point_count, sizeof *check.means)};
    if (!check.means) return false;
    for (int i = 0; i < series->row_count; i++)
        check.has_times &= !trial_has_figures(work->trials[i]) || is_known(work->trials[i]->started_s);
    series->drift = find_drift(&check);
    free(check.means);
    return true;
}

#include "tune/replay.h"

#include "tune/ridge.h"
#include "tune/search.h"

#include <stdlib.h>

enum { MAX_CARDS = 1 << 20 };

static double merit_fraction(const sweep_series *series, int index) {
    const series_point *point = &series->points[index];
    return point->allowed ? point->merit.mean / series->points[series->best].merit.mean : 0;
}

static double highest_below(const sweep_series *series, limit_kind kind, double bound) {
    double highest = UNKNOWN;
    for (int i = 0; i < series->point_count; i++) {
        double value = limit_of(series->points[i].setting, kind);
        if (value < bound) highest = fmax(highest, value);
    }
    return highest;
}

/* A sweep does not say what a clock that is left alone comes to, so that is taken to be one step up. */
static double top_mhz(const sweep_series *series, limit_kind kind) {
    double highest = highest_below(series, kind, INFINITY);
    if (is_known(limit_of(series->points[series->reference].setting, kind))) return highest;
    return 2 * highest - known_or(highest_below(series, kind, highest), highest / 2);
}

static search_trial trial_at(const series_point *point) {
    if (point->unstable || !point->runs)
        return (search_trial){point->setting, true, UNKNOWN, UNKNOWN, UNKNOWN};
    return (search_trial){point->setting, false, point->power_w.mean, point->throughput.mean, point->host_w};
}

static bool record(series_set *set, const sweep_series *series, const series_point *point,
                   part_error *error) {
    sweep_row row = sweep_row_unknown();
    row.gpu = series->gpu;
    row.workload = series->workload;
    row.unit = series->unit;
    row.host = series->host;
    row.driver = series->driver;
    row.platform = series->platform;
    row.gpu_count = series->gpu_count;
    row.setting = point->setting;
    row.status = series_point_status(point);
    if (row.status != TRIAL_OK) {
        if (!series_set_add(set, &row, error)) return false;
        /* Gains and slowdowns count from the reference's good runs, even if it also failed. */
        if (point != &series->points[series->reference]) return true;
        row.status = TRIAL_OK;
    }
    row.power_w = point->power_w.mean;
    row.throughput = point->throughput.mean;
    row.host_w = point->host_w;
    return series_set_add(set, &row, error);
}

/* The search is given the sweep's settings, and the figures only of those that it asks for. */
static bool run_search(const sweep_series *series, search_request request, replay_outcome *outcome,
                       part_error *error) {
    gpu_limits *candidates = calloc((size_t)series->point_count, sizeof *candidates);
    search_trial *trials = calloc((size_t)request.budget, sizeof *trials);
    bool ok = (candidates && trials) || FAIL_MEMORY(error);
    for (int i = 0; ok && i < series->point_count; i++) candidates[i] = series->points[i].setting;
    request.candidates = candidates;
    request.trials = trials;
    for (int next; ok && (ok = search_next(&request, &next, error)) && next >= 0;) {
        trials[request.trial_count++] = trial_at(&series->points[next]);
        outcome->shortfall = fmin(outcome->shortfall, 1 - merit_fraction(series, next));
        ok = record(outcome->trials, series, &series->points[next], error);
    }
    free(trials);
    free(candidates);
    return ok && series_judge(outcome->trials, error);
}

/* Going down from the best, a point is the choice if it is drawn and none before it was. A slowdown cannot be
 * judged without the reference, so that then takes one of the draws. */
static bool run_random(const sweep_series *series, bool needs_reference, int draws, replay_outcome *outcome,
                       part_error *error) {
    double *fractions = calloc((size_t)series->point_count, sizeof *fractions);
    if (!fractions) return FAIL_MEMORY(error);
    int count = 0;
    for (int i = 0; i < series->point_count; i++)
        if (!needs_reference || i != series->reference) fractions[count++] = merit_fraction(series, i);
    sort_ascending(fractions, (size_t)count);
    double least = needs_reference ? merit_fraction(series, series->reference) : 0, none_yet = 1,
           shortfall = 0;
    draws -= needs_reference;
    for (int left = count; left >= draws && left > 0; left--) {
        double chance = none_yet * draws / left;
        shortfall += chance * (1 - fmax(least, fractions[left - 1]));
        none_yet -= chance;
    }
    outcome->random_shortfall = draws ? shortfall : 1 - least;
    free(fractions);
    return true;
}

/* The method moves only the core clock, so it gets the line of points that differ from the reference in
 * that alone. */
static bool run_ridge(const sweep_series *series, int budget, replay_outcome *outcome, part_error *error) {
    ridge_sample *line = calloc((size_t)series->point_count, sizeof *line);
    if (!line) return FAIL_MEMORY(error);
    int count = 0, tried[RIDGE_MAX_TRIALS];
    for (int i = 0; i < series->point_count; i++) {
        search_trial trial = trial_at(&series->points[i]);
        gpu_limits wanted = series->points[series->reference].setting;
        wanted.core_mhz = trial.setting.core_mhz;
        if (is_known(wanted.core_mhz) && is_known(trial.power_w) && limits_are_same(wanted, trial.setting))
            line[count++] = (ridge_sample){wanted.core_mhz, trial.power_w, i};
    }
    outcome->ridge_trials = ridge_choose(line, count, budget, &outcome->ridge_mhz, tried);
    for (int i = 0; i < outcome->ridge_trials; i++)
        outcome->ridge_shortfall = fmin(outcome->ridge_shortfall, 1 - merit_fraction(series, tried[i]));
    free(line);
    return true;
}

bool replay_series(const sweep_series *series, const tune_objective *objective, int budget,
                   replay_outcome *outcome, part_error *error) {
    search_request request = {.candidate_count = series->point_count,
                              .top = {UNKNOWN, top_mhz(series, LIMIT_CORE), top_mhz(series, LIMIT_MEMORY)},
                              .reference = series->reference,
                              .card_count = (int)clamp(known_or(series->gpu_count, 1), 1, MAX_CARDS),
                              .objective = *objective,
                              .budget = clamp_int(budget, 1, series->point_count)};
    *outcome = (replay_outcome){.trials = series_set_create(objective),
                                .shortfall = 1,
                                .ridge_mhz = UNKNOWN,
                                .ridge_shortfall = UNKNOWN};
    if (!outcome->trials) return FAIL_MEMORY(error);
    /* Off a grid, the highest of a few settings need not be the highest of all. */
    series_set_configure(outcome->trials,
                         &(series_options){.baseline = series->points[series->reference].setting});
    return run_search(series, request, outcome, error) &&
           run_random(series, objective->kind == OBJECTIVE_SLOWDOWN, request.budget, outcome, error) &&
           (objective->kind != OBJECTIVE_EFFICIENCY || run_ridge(series, request.budget, outcome, error));
}

#include "tune/analysis.h"

#include "tune/series_steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare_conditions(const sweep_series *a, const sweep_series *b) {
    int order = strverscmp(a->gpu, b->gpu);
    if (!order) order = strverscmp(a->host, b->host);
    if (!order) order = strcmp(a->platform, b->platform);
    if (!order) order = strverscmp(a->driver, b->driver);
    return order ? order : compare_numbers(known_or(a->gpu_count, 1), known_or(b->gpu_count, 1));
}

static int compare_series(const void *left, const void *right) {
    const sweep_series *a = *(const sweep_series *const *)left, *b = *(const sweep_series *const *)right;
    int order = compare_conditions(a, b);
    if (!order) order = strverscmp(a->workload, b->workload);
    return order ? order : strcmp(a->recipe, b->recipe);
}

static bool is_compared(const sweep_series *series) {
    return series->best >= 0 && series->reference >= 0 &&
           is_known(series->points[series->reference].merit.mean);
}

static void add_cost(work_cost *sum, const gpu_group *group, const sweep_series *series,
                     const series_point *point, const tune_objective *objective) {
    const series_point *reference = &series->points[series->reference];
    double reference_wh =
        objective_power_w(objective, reference->power_w.mean, reference->host_w) / group->compared;
    sum->margin_wh = hypot(sum->margin_wh, reference_wh * series_saving_margin(series, point, objective));
    double hours = reference->throughput.mean / point->throughput.mean / group->compared;
    sum->hours += hours;
    sum->gpu_wh += hours * point->power_w.mean;
    sum->host_wh += hours * objective_power_w(objective, 0, point->host_w);
}

typedef struct {
    double cost;
    int tried, allowed, references; /* members for which it is */
} candidate;

/* For efficiency, the cost is the energy of the work that the reference does in an hour. */
static void add_candidates(const hash_index *index, const sweep_series *first, const sweep_series *series,
                           const tune_objective *objective, candidate *candidates) {
    const series_point *reference = &series->points[series->reference];
    double scale =
        objective_power_w(objective, reference->power_w.mean, reference->host_w) * reference->merit.mean;
    for (const series_point *point = series->points; point < series->points + series->point_count; point++) {
        int found = point->runs > 0 || point->unstable ? series_index_find(index, first->points, point) : -1;
        if (found < 0) continue;
        candidates[found].cost += scale / point->merit.mean;
        candidates[found].tried++;
        candidates[found].allowed += point->allowed;
        candidates[found].references += point == reference;
    }
}

static bool choose_shared(gpu_group *group, const sweep_series *first, const tune_objective *objective) {
    group->shared = group->compared == 1 ? &first->points[first->best] : NULL;
    if (group->shared) return true;
    candidate *candidates = calloc((size_t)first->point_count, sizeof *candidates);
    hash_index index = {0};
    bool made = candidates;
    for (int i = 0; made && i < first->point_count; i++)
        made = series_index_enter(&index, first->points, i) >= 0;
    for (int i = 0; made && i < group->count; i++)
        if (is_compared(group->members[i]))
            add_candidates(&index, first, group->members[i], objective, candidates);
    group->tried_apart = true;
    for (int i = 0; made && i < first->point_count; i++)
        group->tried_apart &=
            candidates[i].tried < group->compared || candidates[i].references == group->compared;
    for (int i = 0; made && !group->tried_apart && i < first->point_count; i++)
        if (candidates[i].allowed == group->compared &&
            (!group->shared || candidates[i].cost < candidates[group->shared - first->points].cost))
            group->shared = &first->points[i];
    hash_index_free(&index);
    free(candidates);
    return made;
}

static void add_shared_cost(gpu_group *group, const sweep_series *series, const tune_objective *objective) {
    const series_point *point = series->points;
    while (!limits_are_same(point->setting, group->shared->setting) ||
           point->clock_observed != group->shared->clock_observed)
        point++;
    add_cost(&group->all_shared, group, series, point, objective);
    group->worst_throughput_lost =
        fmax(group->worst_throughput_lost, series_gain_of(series, point, objective).throughput_lost);
    group->worst_merit_lost =
        fmax(group->worst_merit_lost, 1 - point->merit.mean / series->points[series->best].merit.mean);
}

static bool judge_group(gpu_group *group, const tune_objective *objective) {
    const sweep_series *smallest = NULL;
    for (int i = 0; i < group->count; i++) {
        if (!is_compared(group->members[i])) continue;
        group->compared++;
        if (!smallest || group->members[i]->point_count < smallest->point_count) smallest = group->members[i];
    }
    group->worst_throughput_lost = group->worst_merit_lost = UNKNOWN;
    if (smallest && !choose_shared(group, smallest, objective)) return false;
    for (int i = 0; i < group->count; i++) {
        const sweep_series *series = group->members[i];
        if (!is_compared(series)) continue;
        add_cost(&group->reference, group, series, &series->points[series->reference], objective);
        add_cost(&group->each_tuned, group, series, &series->points[series->best], objective);
        if (group->shared) add_shared_cost(group, series, objective);
    }
    return true;
}

/* `groups` are all of one model. */
static bool label_groups(gpu_group *groups, int count) {
    bool hosts_differ = false, platforms_differ = false, drivers_differ = false;
    for (int i = 1; i < count; i++) {
        const sweep_series *a = *groups[i - 1].members, *b = *groups[i].members;
        bool same_host = strcmp(a->host, b->host) == 0;
        hosts_differ |= !same_host;
        platforms_differ |= strcmp(a->platform, b->platform) != 0;
        drivers_differ |= same_host && strcmp(a->driver, b->driver) != 0;
    }
    for (int i = 0; i < count; i++) {
        const sweep_series *series = *groups[i].members;
        size_t size;
        FILE *label = open_memstream(&groups[i].label, &size);
        if (!label) return false;
        if (series->gpu_count > 1) fprintf(label, "%g x ", series->gpu_count);
        fputs(series->gpu, label);
        if (hosts_differ && *series->host) fprintf(label, " on %s", series->host);
        if (platforms_differ && *series->platform) fprintf(label, ", %s", series->platform);
        if (drivers_differ && *series->driver) fprintf(label, ", driver %s", series->driver);
        if (fclose(label) != 0) return false;
    }
    return true;
}

bool analysis_make(const series_set *set, const tune_objective *objective, analysis *result,
                   part_error *error) {
    int count = series_count(set);
    *result = (analysis){*objective, calloc((size_t)count + 1, sizeof(sweep_series *)), count,
                         .groups = calloc((size_t)count + 1, sizeof *result->groups)};
    if (!result->series || !result->groups) return FAIL_MEMORY(error);
    for (int i = 0; i < count; i++) result->series[i] = series_at(set, i);
    qsort(result->series, (size_t)count, sizeof(sweep_series *), compare_series);
    gpu_group *groups = result->groups;
    for (int i = 0; i < count; i++) {
        if (i == 0 || compare_conditions(result->series[i - 1], result->series[i]) != 0)
            groups[result->group_count++].members = &result->series[i];
        groups[result->group_count - 1].count++;
        result->rows += result->series[i]->row_count;
    }
    for (int i = 0, first = 0; i < result->group_count; i++) {
        bool ends_model = i + 1 == result->group_count ||
                          strcmp((*groups[i].members)->gpu, (*groups[i + 1].members)->gpu) != 0;
        if (!judge_group(&groups[i], objective) ||
            (ends_model && !label_groups(groups + first, i + 1 - first)))
            return FAIL_MEMORY(error);
        if (ends_model) first = i + 1;
    }
    return true;
}

void analysis_free(analysis *result) {
    for (int i = 0; i < result->group_count; i++) free(result->groups[i].label);
    free(result->groups);
    free(result->series);
    *result = (analysis){0};
}

series_gain work_gain(work_cost reference, work_cost tuned) {
    if (tuned.hours == 0) return (series_gain){UNKNOWN, UNKNOWN, UNKNOWN};
    double energy = (tuned.gpu_wh + tuned.host_wh) / (reference.gpu_wh + reference.host_wh);
    double time = tuned.hours / reference.hours;
    return (series_gain){1 - energy, 1 - 1 / time, 1 - energy / time};
}

double work_saving_margin(work_cost reference, work_cost tuned) {
    return tuned.hours == 0 ? UNKNOWN : tuned.margin_wh / (reference.gpu_wh + reference.host_wh);
}

static double cards_of(const gpu_group *group) { return known_or((*group->members)->gpu_count, 1); }

double group_break_even_w(const gpu_group *group) {
    double extra_hours = group->each_tuned.hours - group->reference.hours;
    return extra_hours > 0
               ? (group->reference.gpu_wh - group->each_tuned.gpu_wh) / extra_hours / cards_of(group)
               : UNKNOWN;
}

void group_savings_with_host(const gpu_group *group, double host_w, double *as_recommended, double *retuned) {
    host_w *= cards_of(group);
    double reference_wh = group->reference.gpu_wh + host_w, least_wh = 0;
    for (int i = 0; i < group->count; i++) {
        const sweep_series *series = group->members[i];
        if (!is_compared(series)) continue;
        double least = INFINITY;
        for (const series_point *point = series->points; point < series->points + series->point_count;
             point++)
            if (point->allowed) least = fmin(least, (point->power_w.mean + host_w) / point->throughput.mean);
        least_wh += least * series->points[series->reference].throughput.mean / group->compared;
    }
    *as_recommended = 1 - (group->each_tuned.gpu_wh + host_w * group->each_tuned.hours) / reference_wh;
    *retuned = 1 - least_wh / reference_wh;
}

typedef struct {
    double power_w;
    int point;
} ranked_point;

static int by_power(const void *left, const void *right) {
    return compare_numbers(((const ranked_point *)left)->power_w, ((const ranked_point *)right)->power_w);
}

bool *series_pareto_front(const sweep_series *series) {
    const series_point *points = series->points;
    ranked_point *ranked = calloc((size_t)series->point_count, sizeof *ranked);
    bool *on_front = ranked ? calloc((size_t)series->point_count, sizeof *on_front) : NULL;
    size_t count = 0;
    for (int i = 0; on_front && i < series->point_count; i++)
        if (points[i].runs > 0 && !points[i].unstable)
            ranked[count++] = (ranked_point){points[i].power_w.mean, i};
    if (on_front) qsort(ranked, count, sizeof *ranked, by_power);
    const series_point *fastest = NULL;
    for (size_t i = 0; i < count; i++) {
        const series_point *point = &points[ranked[i].point];
        if (fastest && point->throughput.mean <= fastest->throughput.mean) continue;
        if (fastest && point->power_w.mean == fastest->power_w.mean) on_front[fastest - points] = false;
        on_front[ranked[i].point] = true;
        fastest = point;
    }
    free(ranked);
    return on_front;
}

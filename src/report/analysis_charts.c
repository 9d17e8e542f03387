/* The data behind the analysis page's charts, thinned to a size that a browser draws at once. */
#include "report/analysis_json.h"
#include "report/analysis_page.h"
#include "report/analysis_words.h"

#include <stdlib.h>

enum { MAX_SERIES = 480, MAX_POINTS = 12000, MAX_POINTS_EACH = 600, MIN_POINTS_EACH = 25, CONTROLS = 3 };
static const double HOSTS_W[] = {0, 25, 50, 100, 150, 200, 300, 400};

/* The script knows these by their values. A control's curve is where it alone differs from the reference. */
enum {
    CAP_CURVE = 1,
    CORE_CURVE = 2,
    MEMORY_CURVE = 4,
    PARETO = 8,
    MEASURED = 16,
    BEST = 32,
    REFERENCE = 64,
    TIE = 128,
    ALLOWED = 256,
    SHARED = 512
};

static int marks_of(const gpu_group *group, const sweep_series *series, int index, bool on_front) {
    const series_point *point = &series->points[index];
    if (!is_known(point->merit.mean)) return 0;
    gpu_limits own = point->setting, top = series->points[series->reference].setting;
    const double values[] = {own.cap_w, own.core_mhz, own.memory_mhz},
                 tops[] = {top.cap_w, top.core_mhz, top.memory_mhz};
    int moved = 0;
    for (int i = 0; i < CONTROLS; i++) moved |= (is_known(values[i]) && values[i] != tops[i]) << i;
    int marks = MEASURED | on_front * PARETO | (index == series->best) * BEST |
                (index == series->reference) * REFERENCE | point->ties_best * TIE | point->allowed * ALLOWED |
                (group->shared && limits_are_same(own, group->shared->setting)) * SHARED;
    for (int i = 0; i < CONTROLS; i++) marks |= (is_known(values[i]) && !(moved & ~(1 << i))) << i;
    return marks;
}

static json_t *encode_row(const series_point *point, int marks, const tune_objective *objective) {
    const double cells[] = {point->setting.cap_w,
                            point->clock_observed ? UNKNOWN : point->setting.core_mhz,
                            point->setting.memory_mhz,
                            point->observed_core_mhz,
                            point->power_w.mean,
                            objective_power_w(objective, point->power_w.mean, point->host_w),
                            point->throughput.mean,
                            point->throughput.margin / point->throughput.mean,
                            point->merit.margin / point->merit.mean};
    json_t *row = json_pack("[i]", marks);
    for (int i = 0; i < COUNT_OF(cells); i++) json_array_append_new(row, json_from_reading(cells[i]));
    return row;
}

/* Each curve, the front and the rest get a part of the room, spread evenly over their points. */
static json_t *encode_rows(const gpu_group *group, const sweep_series *series, int room,
                           const tune_objective *objective) {
    enum { KINDS = 5 };
    bool *on_front = series_pareto_front(series);
    if (!on_front) return NULL;
    double counts[KINDS] = {0}, credits[KINDS] = {0};
    for (int i = 0; i < series->point_count; i++)
        for (int kind = 0, marks = marks_of(group, series, i, on_front[i]); kind < KINDS; kind++)
            counts[kind] += marks >> kind & 1;
    json_t *rows = json_array();
    for (int i = 0; i < series->point_count; i++) {
        int marks = marks_of(group, series, i, on_front[i]);
        bool kept = marks & (BEST | REFERENCE | SHARED) || (marks && series->point_count <= room);
        for (int kind = 0; kind < KINDS; kind++) {
            if (!(marks >> kind & 1)) continue;
            if (credits[kind] >= 0) {
                credits[kind] -= 1;
                kept = true;
            }
            credits[kind] += (1 << kind == MEASURED ? room / 2.0 : room / 8.0) / counts[kind];
        }
        if (kept) json_array_append_new(rows, encode_row(&series->points[i], marks, objective));
    }
    free(on_front);
    return rows;
}

static json_t *encode_member(const gpu_group *group, int member, int room, const tune_objective *objective) {
    const sweep_series *series = group->members[member];
    json_t *object = encode_series(series, objective);
    bool has_reference = series->reference >= 0 && is_known(series->points[series->reference].merit.mean);
    json_object_del(object, "ties");
    json_object_del(object, "failed");
    json_t *more = json_pack(
        "{s:o, s:s, s:s, s:o}", "workload", json_from_text(member_describe(group, member).text), "best_words",
        series->best < 0 ? "" : point_describe(&series->points[series->best]).text, "reference_words",
        has_reference ? point_describe(&series->points[series->reference]).text : "", "points",
        has_reference ? encode_rows(group, series, room, objective) : json_array());
    if (json_object_update_new(object, more) == 0) return object;
    json_decref(object);
    return NULL;
}

static json_t *encode_host_curve(const gpu_group *group) {
    json_t *curve = json_array();
    for (int i = 0; group->compared > 0 && i < COUNT_OF(HOSTS_W); i++) {
        double as_recommended, retuned;
        group_savings_with_host(group, HOSTS_W[i], &as_recommended, &retuned);
        json_array_append_new(curve, json_pack("[f, o, o]", HOSTS_W[i], json_from_reading(as_recommended),
                                               json_from_reading(retuned)));
    }
    return curve;
}

static int at_most(int value, int limit) { return value < limit ? value : limit; }

json_t *analysis_chart_data(const analysis *result, fleet_plan fleet) {
    int group_count = at_most(result->group_count, PAGE_MAX_GROUPS), drawn = 0;
    int each = result->series_count <= MAX_SERIES ? MAX_SERIES : MAX_SERIES / group_count;
    for (int i = 0; i < group_count; i++) drawn += at_most(result->groups[i].count, each);
    int room = clamp_int(MAX_POINTS / (drawn > 0 ? drawn : 1), MIN_POINTS_EACH, MAX_POINTS_EACH);
    json_t *groups = json_array();
    bool failed = false;
    for (const gpu_group *group = result->groups; group < result->groups + group_count; group++) {
        json_t *object = encode_group(group, fleet), *members = json_array();
        int shown = at_most(group->count, each);
        for (long i = 0; i < shown; i++)
            failed |= json_array_append_new(members, encode_member(group, (int)(i * group->count / shown),
                                                                   room, &result->objective)) != 0;
        failed |= json_object_update_new(object, json_pack("{s:o, s:o}", "members", members, "host_curve",
                                                           encode_host_curve(group))) != 0;
        failed |= json_array_append_new(groups, object) != 0;
    }
    if (!failed)
        return json_pack("{s:o, s:i, s:i, s:s}", "gpus", groups, "workloads", result->series_count, "room",
                         room, "objective", objective_name(result->objective.kind));
    json_decref(groups);
    return NULL;
}

#include "report/analysis_json.h"

#include "report/analysis_words.h"

#include <stdlib.h>

enum { ANALYSIS_VERSION = 1, MAX_LISTED = 20 };

static void put_reading(json_t *object, const char *key, double value) {
    json_object_set_new_nocheck(object, key, json_from_reading(value));
}

static void put_text(json_t *object, const char *key, const char *text) {
    json_object_set_new_nocheck(object, key, text && *text ? json_from_text(text) : json_null());
}

static json_t *encode_setting(const series_point *point) {
    json_t *object = json_object();
    put_reading(object, "power_limit_w", point->setting.cap_w);
    put_reading(object, "core_mhz", point->clock_observed ? UNKNOWN : point->setting.core_mhz);
    put_reading(object, "mem_mhz", point->setting.memory_mhz);
    if (!point->clock_observed) return object;
    json_object_set_new(object, "setting_unknown", json_true());
    put_reading(object, "observed_core_mhz", point->setting.core_mhz);
    return object;
}

static json_t *with_gain(json_t *object, series_gain gain, double saving_margin) {
    put_reading(object, "energy_saved", gain.energy_saved);
    put_reading(object, "energy_saved_margin", saving_margin);
    put_reading(object, "efficiency_gain", gain.energy_saved / (1 - gain.energy_saved));
    put_reading(object, "power_saved", gain.power_saved);
    put_reading(object, "throughput_lost", gain.throughput_lost);
    return object;
}

static json_t *encode_brief(const series_point *point) {
    json_t *object = encode_setting(point);
    put_reading(object, "power_w", point->power_w.mean);
    put_reading(object, "throughput", point->throughput.mean);
    return object;
}

static json_t *encode_point(const sweep_series *series, const series_point *point,
                            const tune_objective *objective) {
    json_t *object = with_gain(encode_brief(point), series_gain_of(series, point, objective),
                               series_saving_margin(series, point, objective));
    put_reading(object, "power_margin_w", point->power_w.margin);
    put_reading(object, "throughput_margin", point->throughput.margin);
    put_reading(object, "host_w", point->host_w);
    put_reading(object, "observed_core_mhz", point->observed_core_mhz);
    json_object_set_new_nocheck(object, "runs", json_integer(point->runs));
    return object;
}

static void put_lists(json_t *object, const sweep_series *series) {
    json_t *ties = json_array(), *failed = json_array();
    int tie_count = 0, failed_count = 0;
    for (const series_point *point = series->points; point < series->points + series->point_count; point++) {
        if (point->ties_best && tie_count++ < MAX_LISTED) json_array_append_new(ties, encode_setting(point));
        if (series_point_status(point) == TRIAL_OK || failed_count++ >= MAX_LISTED) continue;
        json_t *setting = encode_setting(point);
        put_text(setting, "status", trial_status_name(point->failure));
        json_array_append_new(failed, setting);
    }
    json_object_update_new(object, json_pack("{s:b, s:i, s:o, s:i, s:o}", "repeated", series->spread_known,
                                             "tie_count", tie_count, "ties", ties, "failed_count",
                                             failed_count, "failed", failed));
}

static json_t *encode_conditions(const sweep_series *series) {
    json_t *object = json_object();
    put_text(object, "gpu", series->gpu);
    put_reading(object, "gpu_count", series->gpu_count);
    put_text(object, "host", series->host);
    put_text(object, "platform", series->platform);
    put_text(object, "driver", series->driver);
    return object;
}

json_t *encode_series(const sweep_series *series, const tune_objective *objective) {
    json_t *object = encode_conditions(series);
    put_text(object, "workload", series->workload);
    put_text(object, "recipe", series->recipe);
    put_text(object, "unit", series->unit);
    put_reading(object, "cpu_load", series->cpu_load);
    put_reading(object, "cpu_mhz", series->cpu_mhz);
    put_text(object, "problem", series->problem);
    const series_drift *drift = &series->drift;
    json_object_update_new(
        object,
        json_pack(
            "{s:i, s:i, s:b, s:o, s:o, s:o}", "rows", series->row_count, "settings", series->point_count,
            "clocks_observed", series->clocks_observed, "best",
            series->best < 0 ? json_null() : encode_point(series, &series->points[series->best], objective),
            "reference",
            series->reference < 0 ? json_null() : encode_brief(&series->points[series->reference]), "drift",
            !drift->checked ? json_null()
                            : json_pack("{s:b, s:o, s:o}", "found", drift->found, "change",
                                        json_from_reading(drift->merit_change), "temperature_change_c",
                                        json_from_reading(drift->temperature_change_c))));
    put_lists(object, series);
    return object;
}

static json_t *encode_bill(fleet_bill bill) {
    return json_pack("{s:o, s:o, s:o}", "kwh", json_from_reading(bill.kwh), "cost",
                     json_from_reading(bill.cost), "co2_kg", json_from_reading(bill.co2_kg));
}

static json_t *with_work_gain(json_t *object, const gpu_group *group, work_cost tuned) {
    return with_gain(object, work_gain(group->reference, tuned), work_saving_margin(group->reference, tuned));
}

json_t *encode_group(const gpu_group *group, fleet_plan fleet) {
    json_t *object = encode_conditions(*group->members), *shared = json_null();
    put_text(object, "label", group->label);
    json_object_set_new(object, "tried_apart", json_boolean(group->tried_apart));
    put_reading(object, "break_even_host_w", group_break_even_w(group));
    if (group->shared) {
        shared = with_work_gain(encode_setting(group->shared), group, group->all_shared);
        put_reading(shared, "worst_throughput_lost", group->worst_throughput_lost);
        put_reading(shared, "worst_shortfall", group->worst_merit_lost);
    }
    fleet_year year = fleet_year_of(group, fleet);
    json_object_update_new(object, json_pack("{s:i, s:o, s:o, s:{s:o, s:o, s:o, s:o, s:o}}", "workloads",
                                             group->compared, "shared", shared, "each_tuned",
                                             with_work_gain(json_object(), group, group->each_tuned), "year",
                                             "reference", encode_bill(year.reference), "tuned",
                                             encode_bill(year.tuned), "saved", encode_bill(year.saved),
                                             "extra_hours", json_from_reading(year.extra_hours),
                                             "extra_cards", json_from_reading(year.extra_cards)));
    return object;
}

typedef struct {
    FILE *stream;
    const char *separator;
    bool failed;
} json_stream;

/* Releases the value. */
static void put_item(json_stream *out, json_t *value) {
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
    out->failed |= !text;
    if (text) fprintf(out->stream, "%s%s", out->separator, text);
    out->separator = ",\n    ";
    free(text);
    json_decref(value);
}

static void put_member(json_stream *out, const char *key, json_t *value) {
    fprintf(out->stream, ",\n  \"%s\": ", key);
    out->separator = "";
    put_item(out, value);
}

static void begin_array(json_stream *out, const char *before, const char *key) {
    fprintf(out->stream, "%s,\n  \"%s\": [", before, key);
    out->separator = "\n    ";
}

static void put_warning(void *out, const char *line) { put_item(out, json_from_text(line)); }

static void put_points(json_stream *out, const analysis *result, int index) {
    const sweep_series *series = result->series[index];
    bool *on_front = series_pareto_front(series);
    out->failed |= !on_front;
    for (int i = 0; on_front && i < series->point_count; i++) {
        const series_point *point = &series->points[i];
        json_t *object = encode_point(series, point, &result->objective);
        json_object_update_new(object, json_pack("{s:i, s:s, s:b, s:b, s:b}", "workload_index", index,
                                                 "status", trial_status_name(series_point_status(point)),
                                                 "allowed", point->allowed, "ties_best", point->ties_best,
                                                 "pareto", on_front[i]));
        put_item(out, object);
    }
    free(on_front);
}

bool analysis_json_write(FILE *stream, const analysis *result, fleet_plan fleet, bool with_points,
                         part_error *error) {
    const tune_objective *objective = &result->objective;
    fleet_plan plan = fleet_complete(fleet);
    json_stream out = {stream, "", false};
    fprintf(stream, "{\n  \"format\": \"part-analysis\",\n  \"version\": %d", ANALYSIS_VERSION);
    put_member(
        &out, "objective",
        json_pack("{s:s, s:o, s:b, s:f}", "name", objective_name(objective->kind), "slowdown",
                  json_from_reading(objective->kind == OBJECTIVE_SLOWDOWN ? objective->slowdown : UNKNOWN),
                  "whole_machine", objective->measured_host, "host_w", objective->host_w));
    put_member(&out, "fleet",
               json_pack("{s:f, s:f, s:f, s:f, s:f, s:s}", "cards", plan.cards, "hours", plan.hours,
                         "price_per_kwh", plan.price_per_kwh, "co2_g_per_kwh", plan.co2_g_per_kwh, "pue",
                         plan.pue, "assumptions", fleet_describe(fleet, objective).text));
    const sweep_series *only = result->series_count == 1 ? *result->series : NULL;
    put_member(&out, "best",
               only && only->best >= 0 ? encode_point(only, &only->points[only->best], objective)
                                       : json_null());
    begin_array(&out, "", "warnings");
    analysis_warn(result, &(notifier){put_warning, &out});
    begin_array(&out, "]", "gpus");
    for (int i = 0; i < result->group_count; i++) put_item(&out, encode_group(&result->groups[i], fleet));
    begin_array(&out, "]", "workloads");
    for (int i = 0; i < result->series_count; i++)
        put_item(&out, encode_series(result->series[i], objective));
    if (with_points) begin_array(&out, "]", "points");
    for (int i = 0; with_points && i < result->series_count; i++) put_points(&out, result, i);
    fputs("]\n}\n", stream);
    return !out.failed || FAIL_MEMORY(error);
}

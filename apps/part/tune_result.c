#include "tune_result.h"

#include "base/text.h"
#include "formats/tuned_profile.h"
#include "output.h"

#include <stdlib.h>

enum { TIES_NAMED = 3 };

static const series_point *point_at(const sweep_series *series, int index) {
    return index < 0 ? NULL : &series->points[index];
}

static const char *status_of(const series_point *point) {
    return trial_status_name(series_point_status(point));
}

static figure format_estimate(estimate value) {
    figure words = {"-"};
    if (is_known(value.mean) && is_known(value.margin))
        TEXT_FORMAT(words.text, "%.4g +-%.1f%%", value.mean, 100 * value.margin / value.mean);
    else if (is_known(value.mean))
        TEXT_FORMAT(words.text, "%.4g", value.mean);
    return words;
}

static figure format_control(double value) {
    return is_known(value) ? format_figure(value, 0, "") : (figure){"-"};
}

/* A change that rounds to nothing has no sign. */
static figure format_change(double fraction) {
    figure words = {"-"};
    if (is_known(fraction)) TEXT_FORMAT(words.text, "%+.1f%%", round(1e3 * fraction) / 10 + 0.0);
    return words;
}

static figure remark_on(const sweep_series *series, const series_point *point) {
    figure words = {""};
    if (series_point_status(point) != TRIAL_OK)
        TEXT_FORMAT(words.text, "  %s%s", point->unstable ? "unstable: " : "", status_of(point));
    else if (point == point_at(series, series->best))
        TEXT_COPY(words.text, "  best");
    else if (point->ties_best)
        TEXT_COPY(words.text, "  as good");
    else if (!point->allowed && is_known(point->merit.mean))
        TEXT_COPY(words.text, "  too slow");
    return words;
}

static void print_row(FILE *stream, const sweep_series *series, const series_point *point,
                      const tune_objective *objective) {
    series_gain gain = series_gain_of(series, point, objective);
    fprintf(stream, "%5s %5s %6s  %-15s %-17s %7s %7s%s\n", format_control(point->setting.cap_w).text,
            format_control(point->setting.core_mhz).text, format_control(point->setting.memory_mhz).text,
            format_estimate(point->power_w).text, format_estimate(point->throughput).text,
            format_change(-gain.throughput_lost).text, format_change(-gain.energy_saved).text,
            remark_on(series, point).text);
}

static void print_table(FILE *stream, const sweep_series *series, const tune_objective *objective) {
    fprintf(stream, "%5s %5s %6s  %-15s %-17s %7s %7s\n", "cap", "core", "memory", "power", "throughput",
            "speed", "energy");
    fprintf(stream, "%5s %5s %6s  %-15s %-17s %7s %7s\n", "W", "MHz", "MHz", "W", series->unit, "change",
            "change");
    /* A selection sort, as tables are short and the series is not ours to reorder. */
    for (const series_point *last = NULL, *next;; last = next) {
        next = NULL;
        for (const series_point *point = series->points; point < series->points + series->point_count;
             point++)
            if ((!last || limits_compare(point->setting, last->setting) > 0) &&
                (!next || limits_compare(point->setting, next->setting) < 0))
                next = point;
        if (!next) break;
        print_row(stream, series, next, objective);
    }
}

static void print_ties(FILE *stream, const sweep_series *series) {
    int ties = 0;
    for (const series_point *point = series->points; point < series->points + series->point_count; point++)
        if (point->ties_best && ties++ < TIES_NAMED)
            fprintf(stream, "%s%s", ties == 1 ? "It cannot be told apart from " : "; ",
                    limits_describe(point->setting).text);
    if (ties > TIES_NAMED) fprintf(stream, "; and %d more", ties - TIES_NAMED);
    if (ties > 0) fprintf(stream, ".\n");
    if (!series->spread_known)
        fprintf(stream, "No setting was repeated, so how far chance decided this is unknown.\n");
}

static void print_drift(FILE *stream, const series_drift *drift) {
    if (!drift->checked) return;
    char heat[64] = "";
    if (is_known(drift->temperature_change_c))
        TEXT_FORMAT(heat, ", and the temperature by %+.0f C", round(drift->temperature_change_c) + 0.0);
    if (drift->found)
        fprintf(stream,
                "Results drifted by %s from the first trial to the last%s; warm up for longer (--warm-up) "
                "and measure again.\n",
                format_change(drift->merit_change).text, heat);
    else
        fprintf(stream, "No drift with time or heat was found.\n");
}

/* Of the ratio of two estimates, as a fraction of it. */
static double ratio_margin(estimate one, estimate other) {
    return hypot(one.margin / one.mean, other.margin / other.mean);
}

static void print_gain(FILE *stream, const sweep_series *series, const tune_objective *objective) {
    const series_point *best = &series->points[series->best], *reference = &series->points[series->reference];
    series_gain gain = series_gain_of(series, best, objective);
    double speed_margin = ratio_margin(best->throughput, reference->throughput);
    double energy_margin = hypot(speed_margin, ratio_margin(best->power_w, reference->power_w));
    fprintf(stream, "Against %s: %s energy%s for each unit of work, %s throughput",
            limits_describe(reference->setting).text, format_change(-gain.energy_saved).text,
            objective->measured_host || objective->host_w > 0 ? " of the whole machine" : "",
            format_change(-gain.throughput_lost).text);
    if (is_known(energy_margin))
        fprintf(stream, " (+-%.1f and +-%.1f points)", 100 * energy_margin * (1 - gain.energy_saved),
                100 * speed_margin * (1 - gain.throughput_lost));
    fputs(".\n", stream);
}

void print_tune_result(FILE *stream, const sweep_series *series, const tune_objective *objective) {
    fprintf(stream, "%s on %s\n\n", series->workload, series->gpu);
    print_table(stream, series, objective);
    const series_point *best = point_at(series, series->best),
                       *reference = point_at(series, series->reference);
    if (!best) fprintf(stream, "\nThere is no best setting: %s.\n", series->problem);
    if (!best || series->point_count == 1) return;
    fprintf(stream, "\nBest: %s.\n", limits_describe(best->setting).text);
    if (reference && best != reference) print_gain(stream, series, objective);
    print_ties(stream, series);
    print_drift(stream, &series->drift);
}

static json_t *encode_point(const sweep_series *series, const series_point *point,
                            const tune_objective *objective) {
    if (!point) return json_null();
    series_gain gain = series_gain_of(series, point, objective);
    const named_reading readings[] = {{"power_limit_w", point->setting.cap_w},
                                      {"core_mhz", point->setting.core_mhz},
                                      {"mem_mhz", point->setting.memory_mhz},
                                      {"power_w", point->power_w.mean},
                                      {"throughput", point->throughput.mean},
                                      {"power_margin_w", point->power_w.margin},
                                      {"throughput_margin", point->throughput.margin},
                                      {"merit", point->merit.mean},
                                      {"merit_margin", point->merit.margin},
                                      {"host_w", point->host_w},
                                      {"observed_core_mhz", point->observed_core_mhz},
                                      {"temperature_c", point->temperature_c},
                                      {"energy_saved", gain.energy_saved},
                                      {"throughput_lost", gain.throughput_lost}};
    json_t *object = json_object();
    json_set_readings(object, readings, COUNT_OF(readings));
    json_object_update_new(object, json_pack("{s:s, s:b, s:i, s:i, s:b}", "status", status_of(point),
                                             "unstable", point->unstable, "runs", point->runs, "failures",
                                             point->failures, "ties_best", point->ties_best));
    return object;
}

static json_t *encode_drift(const series_drift *drift) {
    if (!drift->checked) return json_null();
    return json_pack("{s:b, s:o, s:o}", "found", drift->found, "merit_change",
                     json_from_reading(drift->merit_change), "temperature_change_c",
                     json_from_reading(drift->temperature_change_c));
}

json_t *encode_tune_result(const sweep_series *series, const tune_objective *objective) {
    json_t *trials = json_array(), *document = json_document_new("part-tune-summary", 1);
    for (int i = 0; i < series->point_count; i++)
        json_array_append_new(trials, encode_point(series, &series->points[i], objective));
    json_t *goal =
        json_pack("{s:s, s:o, s:b, s:f}", "name", objective_name(objective->kind), "slowdown",
                  json_from_reading(objective->kind == OBJECTIVE_SLOWDOWN ? objective->slowdown : UNKNOWN),
                  "whole_machine", objective->measured_host, "host_watts", objective->host_w);
    json_t *host = json_pack(
        "{s:o, s:o, s:o, s:o, s:o}", "name", json_from_text_or_null(series->host), "driver",
        json_from_text_or_null(series->driver), "platform", json_from_text_or_null(series->platform),
        "cpu_load", json_from_reading(series->cpu_load), "cpu_mhz", json_from_reading(series->cpu_mhz));
    json_object_update_new(
        document,
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "gpu", json_from_text_or_null(series->gpu),
                  "workload", json_from_text_or_null(series->workload), "unit",
                  json_from_text_or_null(series->unit), "objective", goal, "host", host, "best",
                  encode_point(series, point_at(series, series->best), objective), "reference",
                  encode_point(series, point_at(series, series->reference), objective), "drift",
                  encode_drift(&series->drift), "trials", trials));
    return document;
}

bool write_tuned_profile(const char *path, const sweep_series *series, const tune_objective *objective,
                         part_error *error) {
    const series_point *best = &series->points[series->best];
    series_gain gain = series_gain_of(series, best, objective);
    tuned_profile profile = {.setting = best->setting,
                             .power_w = best->power_w.mean,
                             .throughput = best->throughput.mean,
                             .energy_saved = gain.energy_saved,
                             .throughput_lost = gain.throughput_lost};
    TEXT_COPY(profile.gpu, series->gpu);
    TEXT_COPY(profile.workload, series->workload);
    TEXT_COPY(profile.objective, objective_name(objective->kind));
    return tuned_profile_write(path, &profile, error);
}

#include "tune/measure.h"

#include <stdlib.h>

/* Some cards run a little above their ceiling, and any cap is overshot for moments. */
static const double CLOCK_TOLERANCE = 1.05, CLOCK_SLACK_MHZ = 30, CAP_TOLERANCE = 1.1, CAP_SLACK_W = 5;
static const double SOME_EFFECT = 0.95; /* of the power at the default settings */
static const double SETTING_GRACE_S =
    0.5; /* a card that slept gets its setting only once the work wakes it */

typedef struct {
    const roster_entry *entry;
    const point_log *points;
    energy_log log;
} card_record;

static bool read_record(const workbench *bench, int index, card_record *record) {
    *record = (card_record){&bench->roster.entries[index], &bench->points[index], {0}};
    energy_sample *samples = calloc(record->points->count + 1, sizeof *samples);
    if (!samples) return false;
    double averaging_s = workbench_averaging_s(record->entry);
    size_t count = record->entry->news.energy_source ? record->points->count : 0;
    for (size_t i = 0; i < count; i++) {
        const meter_point *point = &record->points->items[i];
        samples[i] =
            (energy_sample){point->fresh.time_s, averaging_s > 0 ? point->integrated_j : point->counted_j,
                            point->fresh.utilization};
    }
    record->log = (energy_log){samples, count, averaging_s};
    return true;
}

/* The cards share one job, so each counts for as long as any of them works. */
static time_span find_working(const card_record *records, int count, time_span run, bool *looked_idle) {
    time_span all = {INFINITY, -INFINITY}, own;
    for (int i = 0; i < count; i++)
        if (working_find(&records[i].log, run, &own))
            all = (time_span){fmin(all.from_s, own.from_s), fmax(all.to_s, own.to_s)};
    *looked_idle = span_s(all) < 0;
    return *looked_idle ? run : all;
}

static double power_of(const energy_log *log, time_span working, bool whole_run) {
    return whole_run ? whole_run_power_w(log, working) : working_power_w(log, working);
}

static gpu_sample mean_readings(const point_log *points, time_span span) {
    running_mean core = {0}, memory = {0}, temperature = {0};
    for (size_t i = 0; i < points->count; i++) {
        const gpu_sample *sample = &points->items[i].fresh;
        if (sample->time_s < span.from_s || sample->time_s > span.to_s) continue;
        mean_add(&core, sample->core_mhz, 1);
        mean_add(&memory, sample->memory_mhz, 1);
        mean_add(&temperature, sample->temperature_c, 1);
    }
    return (gpu_sample){.core_mhz = mean_value(&core),
                        .memory_mhz = mean_value(&memory),
                        .temperature_c = mean_value(&temperature)};
}

static void check_effect(const gpu *card, gpu_limits setting, gpu_limits seen, attempt_result *result,
                         run_figures *figures) {
    if (card->found.method == CLOCKS_OFFSET) seen.core_mhz = UNKNOWN; /* its ceilings are nominal */
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        double limit = limit_of(setting, kind), reading = limit_of(seen, kind);
        bool is_cap = kind == LIMIT_CAP;
        if (!(reading >
              (is_cap ? CAP_TOLERANCE * limit + CAP_SLACK_W : CLOCK_TOLERANCE * limit + CLOCK_SLACK_MHZ)))
            continue;
        figures->ignored = kind;
        result->status = TRIAL_NOT_SET;
        error_set(&result->cause, ERROR_UNSUPPORTED, "the card ran at %.0f %s under a %s of %.0f", reading,
                  is_cap ? "W" : "MHz", limit_name(kind), limit);
    }
}

static void check_power(const card_record *record, double power_w, time_span working,
                        attempt_result *result) {
    if (power_w > 0) return;
    result->status = TRIAL_NO_POWER;
    double shortest_s = working_shortest_s(record->log.averaging_s);
    if (record->log.count > 0 && span_s(working) < shortest_s)
        error_set(
            &result->cause, ERROR_INVALID,
            "the card worked for %.2f s, and its readings need %.1f s or more; give the program more to do",
            span_s(working), shortest_s);
    else
        error_set(&result->cause, ERROR_MISSING, "%s gave no reading of its power or energy",
                  record->entry->station->card->id);
}

/* Returns the span that the figures are of. */
static time_span measure_cards(const card_record *records, int count, const attempt_request *request,
                               attempt_result *result, run_figures *figures) {
    time_span busy = find_working(records, count, result->run, &figures->looked_idle);
    throughput_narrow(&result->throughput, busy);
    time_span working = is_known(result->throughput.counted.from_s) ? result->throughput.counted : busy;
    running_mean core = {0}, memory = {0}, temperature = {0};
    figures->working_s = span_s(working);
    figures->power_w = count > 0 ? 0 : UNKNOWN;
    bool was_set = result->unset_until_s <= busy.from_s + SETTING_GRACE_S;
    if (!was_set) {
        result->status = TRIAL_NOT_SET;
        error_set(&result->cause, ERROR_UNSUPPORTED, "the card did not keep the setting");
    }
    for (const card_record *record = records; record < records + count; record++) {
        double power_w = power_of(&record->log, working, throughput_is_run_time(request->source));
        gpu_sample means = mean_readings(record->points, busy);
        check_power(record, power_w, working, result);
        /* A cap may work and yet be lower than the card can go. */
        double unmoved_w = power_w < SOME_EFFECT * request->default_power_w / count ? UNKNOWN : power_w;
        if (was_set)
            check_effect(record->entry->station->card, request->setting,
                         (gpu_limits){unmoved_w, means.core_mhz, means.memory_mhz}, result, figures);
        figures->power_w += power_w;
        mean_add(&core, means.core_mhz, 1);
        mean_add(&memory, means.memory_mhz, 1);
        mean_add(&temperature, means.temperature_c, 1);
    }
    figures->core_mhz = mean_value(&core);
    figures->memory_mhz = mean_value(&memory);
    figures->temperature_c = mean_value(&temperature);
    return working;
}

bool measure_run(const workbench *bench, const attempt_request *request, attempt_result *result,
                 run_figures *figures, part_error *error) {
    *figures = run_figures_unknown();
    if (result->status != TRIAL_OK) return true;
    card_record records[GPU_LIST_MAX];
    int count = 0;
    bool complete = true;
    for (int i = 0; i < bench->roster.count && complete; i++)
        if (bench->roster.entries[i].adopted) complete = read_record(bench, i, &records[count++]);
    if (complete) {
        time_span working = measure_cards(records, count, request, result, figures);
        energy_log host = {bench->host_energy.items, bench->host_energy.count, 0};
        figures->host_w = power_of(&host, working, throughput_is_run_time(request->source));
    }
    for (int i = 0; i < count; i++) free((void *)records[i].log.samples);
    return complete || FAIL_MEMORY(error);
}

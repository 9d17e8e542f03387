#include "fit_report.h"

#include "base/number.h"
#include "formats/json.h"

#include <stdio.h>

static const char *const MEASURES[] = {"as_is", "refitted"}, *const QUANTITIES[] = {"power", "throughput"};

static json_t *size_to_json(error_size size) {
    return json_pack("{s:o, s:o}", "mean", json_from_reading(size.mean), "worst",
                     json_from_reading(size.worst));
}

static json_t *score_to_json(fit_score score) {
    return json_pack("{s:o, s:o}", "power", size_to_json(score.power), "throughput",
                     size_to_json(score.throughput));
}

static error_size size_at(const json_t *entry, const char *measure, const char *quantity) {
    const json_t *size = json_object_get(json_object_get(entry, measure), quantity);
    return (error_size){json_reading_at(size, "mean"), json_reading_at(size, "worst")};
}

/* Each workload counts once, however many rows it has. */
static error_size pool(const json_t *entries, const char *measure, const char *quantity) {
    double sum = 0, worst = UNKNOWN;
    int count = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        error_size size = size_at(json_array_get(entries, i), measure, quantity);
        sum += known_or(size.mean, 0);
        count += is_known(size.mean);
        worst = fmax(worst, size.worst);
    }
    return (error_size){count ? sum / count : UNKNOWN, worst};
}

static json_t *add_entry(json_t *report, const char *list, const workload *load) {
    json_t *entry = json_pack("{s:o, s:o, s:i, s:b, s:o}", "gpu", json_from_text(load->gpu), "workload",
                              json_from_text(load->name), "rows", load->count, "copied_throughput",
                              load->copied_throughput, "clock_response",
                              json_from_reading(workload_clock_response(load)));
    return json_array_append_new(json_object_get(report, list), entry) == 0 ? entry : NULL;
}

static bool add_workload(json_t *report, const card_curve *curve, const workload *load, bool is_fitted,
                         part_error *error) {
    bool is_short = load->count < SWEEP_MIN_POINTS;
    json_t *entry = add_entry(report, is_fitted ? "fitted" : is_short ? "skipped" : "left_out", load);
    if (!entry) return FAIL_MEMORY(error);
    if (is_fitted) json_object_set_new(entry, "in_fit", score_to_json(score_best_scale(curve, load)));
    if (is_fitted || is_short) return true;
    fit_score refitted;
    if (!score_refitted(curve, load, &refitted, error)) return false;
    json_object_set_new(entry, "as_is", score_to_json(score_as_is(curve, load)));
    json_object_set_new(entry, "refitted", score_to_json(refitted));
    return true;
}

json_t *fit_report_new(const card_curve *curve, const sweep_set *set, const workload *const *fitted,
                       int fitted_count, part_error *error) {
    json_t *report = json_pack("{s:[], s:[], s:[], s:{}}", "fitted", "left_out", "skipped", "left_out_mean");
    for (const workload *load = set->workloads; load < set->workloads + set->count; load++) {
        bool is_fitted = false;
        for (int i = 0; i < fitted_count; i++) is_fitted = is_fitted || fitted[i] == load;
        if (add_workload(report, curve, load, is_fitted, error)) continue;
        json_decref(report);
        return NULL;
    }
    const json_t *left_out = json_object_get(report, "left_out");
    for (int i = 0; i < COUNT_OF(MEASURES); i++) {
        fit_score mean = {pool(left_out, MEASURES[i], "power"), pool(left_out, MEASURES[i], "throughput")};
        json_object_set_new(json_object_get(report, "left_out_mean"), MEASURES[i], score_to_json(mean));
    }
    return report;
}

static void print_errors(const json_t *entry, const char *const *measures, int measure_count) {
    for (int i = 0; i < measure_count; i++)
        for (int j = 0; j < COUNT_OF(QUANTITIES); j++) {
            error_size size = size_at(entry, measures[i], QUANTITIES[j]);
            if (is_known(size.mean))
                printf("%6.1f (%5.1f)  ", 100 * size.mean, 100 * size.worst);
            else
                printf("%6s%10s", "-", "");
        }
}

static void print_entries(const json_t *entries, const char *const *measures, int measure_count) {
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        print_errors(entry, measures, measure_count);
        printf("%s/%s, %g rows%s\n", json_text_at(entry, "gpu", ""), json_text_at(entry, "workload", ""),
               json_reading_at(entry, "rows"),
               json_is_true(json_object_get(entry, "copied_throughput")) ? ", copied throughput ignored"
                                                                         : "");
    }
}

void fit_report_print(const json_t *report) {
    static const char *const IN_FIT[] = {"in_fit"};
    printf("\nError in per cent: mean (worst row)\n\nFitted\n   %-16s%s\n", "power", "throughput");
    print_entries(json_object_get(report, "fitted"), IN_FIT, COUNT_OF(IN_FIT));
    const json_t *left_out = json_object_get(report, "left_out"),
                 *skipped = json_object_get(report, "skipped");
    if (json_array_size(left_out) > 0) {
        printf("\nLeft out\n   %-32s%s\n   %-16s%-16s%-16s%s\n", "curve as is", "knee and voltage rise only",
               "power", "throughput", "power", "throughput");
        print_entries(left_out, MEASURES, COUNT_OF(MEASURES));
        print_errors(json_object_get(report, "left_out_mean"), MEASURES, COUNT_OF(MEASURES));
        printf("mean of %zu\n", json_array_size(left_out));
    } else {
        printf("\nNo workload was left out, so nothing tests this curve.\n");
    }
    if (json_array_size(skipped) > 0) printf("\nSkipped, with fewer than %d usable rows\n", SWEEP_MIN_POINTS);
    print_entries(skipped, NULL, 0);
}

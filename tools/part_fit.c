/* part-fit: makes a card's curve, or a whole profile, from sweeps. */
#include "base/number.h"
#include "base/text.h"
#include "common/options.h"
#include "fit_report.h"
#include "formats/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILES = 256 };
static const double PROPORTIONAL_WITHIN = 0.05;

static void print_note(void *context, const char *text) {
    (void)context;
    fprintf(stderr, "part-fit: %s\n", text);
}

static const notifier NOTES = {print_note, NULL};

typedef struct {
    option_list workloads;
    known_curve known;
    double max_w, scale_to_mhz, scale_to_w;
    const char *like, *output;
    bool json;
} fit_options;

typedef struct {
    const workload *loads[SWEEP_MAX_WORKLOADS];
    int count;
} selection;

static bool select_named(const sweep_set *set, const option_list *names, selection *chosen,
                         part_error *error) {
    for (int i = 0; i < names->count; i++) {
        const workload *load = sweep_find(set, names->items[i], error);
        if (!load) return false;
        for (int j = 0; j < chosen->count; j++)
            if (chosen->loads[j] == load)
                return FAIL(error, ERROR_INVALID, "--fit names %s twice", load->name);
        chosen->loads[chosen->count++] = load;
    }
    return true;
}

/* Ray tracing is bound by the core clock, so the workloads whose throughput is proportional to it stand
 * in for it; failing those, the one that comes nearest. */
static bool select_most_clock_bound(const sweep_set *set, selection *chosen, part_error *error) {
    const workload *nearest = NULL;
    double least_distance = INFINITY;
    for (const workload *load = set->workloads; load < set->workloads + set->count; load++) {
        if (!fit_accepts(load, error)) continue;
        double distance = fabs(workload_clock_response(load) - 1);
        if (distance <= PROPORTIONAL_WITHIN) chosen->loads[chosen->count++] = load;
        if (distance < least_distance) nearest = load;
        least_distance = fmin(least_distance, distance);
    }
    if (nearest && chosen->count == 0) chosen->loads[chosen->count++] = nearest;
    return nearest != NULL;
}

static double rounded(double value, double steps_per_unit) {
    return round(value * steps_per_unit) / steps_per_unit;
}

static card_curve final_curve(const card_curve *fitted, const fit_options *options) {
    double clock_factor = known_or(options->scale_to_mhz / fitted->top_mhz, 1);
    double power_factor = known_or(options->scale_to_w / card_curve_power_w(fitted, fitted->top_mhz), 1);
    return (card_curve){.top_mhz = round(fitted->top_mhz * clock_factor),
                        .knee_mhz = round(fitted->knee_mhz * clock_factor),
                        .voltage_rise = rounded(fitted->voltage_rise, 1000),
                        .static_w = rounded(fitted->static_w * power_factor, 10),
                        .dynamic_w = rounded(fitted->dynamic_w * power_factor, 10),
                        .clock_bound = rounded(fitted->clock_bound, 1000)};
}

static void state_origins(json_t *document, const fit_options *options, const selection *chosen) {
    json_t *copied = json_array(), *workloads = json_array(), *value;
    const char *field;
    json_object_foreach(document, field, value) {
        if (json_is_real(value) || json_is_boolean(value)) json_array_append_new(copied, json_string(field));
    }
    for (int i = 0; i < chosen->count; i++)
        json_array_append_new(workloads, json_from_text(chosen->loads[i]->name));
    json_object_set_new(document, "measured",
                        json_pack("[{s:[s], s:s, s:o}]", "fields", "curve", "what", "Fitted by part-fit.",
                                  "workloads", workloads));
    char why[256];
    TEXT_FORMAT(why, "Taken from the profile %s.", options->like);
    json_t *assumed = json_pack("[{s:o, s:o}]", "fields", copied, "why", json_from_text(why));
    if (is_known(options->scale_to_mhz) || is_known(options->scale_to_w))
        json_array_append_new(assumed, json_pack("{s:[s], s:s}", "fields", "curve", "why",
                                                 "Scaled from the card that was measured."));
    json_object_set_new(document, "assumed", assumed);
}

static bool write_profile(const card_curve *curve, const fit_options *options, const selection *chosen,
                          part_error *error) {
    card_profile profile;
    if (!card_profile_read(options->like, &profile, error)) return false;
    profile.curve = *curve;
    profile.max_mhz = fmax(profile.max_mhz, curve->top_mhz);
    if (*chosen->loads[0]->gpu) TEXT_COPY(profile.name, chosen->loads[0]->gpu);
    json_t *document = card_profile_to_json(&profile);
    if (!card_profile_from_json(document, &profile, error)) {
        json_decref(document);
        error_prefix(error, "the fitted curve does not suit %s: ", options->like);
        return false;
    }
    state_origins(document, options, chosen);
    return json_write_file(options->output, document, error);
}

static bool print_result(const card_curve *curve, json_t *report, bool as_json, part_error *error) {
    json_t *result = json_pack("{s:o}", "curve", card_curve_to_json(curve));
    if (as_json) json_object_update(result, report);
    char *text = json_to_text(result);
    json_decref(result);
    if (!text) return FAIL_MEMORY(error);
    fputs(text, stdout);
    free(text);
    if (!as_json) fit_report_print(report);
    return (fflush(stdout) == 0 && !ferror(stdout)) || FAIL_ERRNO(error, "cannot print the result");
}

static void print_warnings(const sweep_set *set, const card_curve *curve) {
    if (set->incomplete_rows > 0)
        fprintf(stderr, "part-fit: rows ignored for lack of power_w or throughput: %d\n",
                set->incomplete_rows);
    if (curve->voltage_rise >= FIT_MAX_VOLTAGE_RISE)
        fputs("part-fit: this voltage rise is not plausible; sweep lower clocks too, or give --knee-mhz and "
              "--voltage-rise\n",
              stderr);
}

static bool fit_and_report(const sweep_set *set, const fit_options *options, part_error *error) {
    selection chosen = {0};
    card_curve fitted;
    bool selected = options->workloads.count > 0 ? select_named(set, &options->workloads, &chosen, error)
                                                 : select_most_clock_bound(set, &chosen, error);
    if (!selected || !fit_card(chosen.loads, chosen.count, options->known, &fitted, error)) return false;
    json_t *report = fit_report_new(&fitted, set, chosen.loads, chosen.count, error);
    card_curve curve = final_curve(&fitted, options);
    bool done = report && (!options->output || write_profile(&curve, options, &chosen, error)) &&
                print_result(&curve, report, options->json, error);
    json_decref(report);
    if (done) print_warnings(set, &curve);
    return done;
}

static bool run(int argc, char **argv, part_error *error) {
    fit_options options = {.known = {UNKNOWN, UNKNOWN, UNKNOWN},
                           .max_w = INFINITY,
                           .scale_to_mhz = UNKNOWN,
                           .scale_to_w = UNKNOWN};
    bool show_version = false;
    const option_spec specs[] = {
        {"fit", "WORKLOAD,...", "what to fit (default: the most clock-bound)", .list = &options.workloads},
        {"top-mhz", "MHZ", "the clock held at default settings (default: the highest fitted)",
         .number = &options.known.top_mhz, .low = 10, .high = 20000},
        {"knee-mhz", "MHZ", "the knee, if voltage readings give it; needs --voltage-rise",
         .number = &options.known.knee_mhz, .low = 10, .high = 20000},
        {"voltage-rise", "RISE", "the voltage rise, likewise", .number = &options.known.voltage_rise,
         .low = 0, .high = 20},
        {"max-w", "WATTS", "drop rows above this power, where a set clock was not held",
         .number = &options.max_w, .low = 1, .high = 10000},
        {"scale-to-mhz", "MHZ", "for a related card: stretch the curve to this top clock",
         .number = &options.scale_to_mhz, .low = 10, .high = 20000},
        {"scale-to-w", "WATTS", "for a related card: scale the curve to this power at the top clock",
         .number = &options.scale_to_w, .low = 1, .high = 10000},
        {"output", "FILE", "write a whole profile; needs --like", .text = &options.output},
        {"like", "CARD", "the profile that supplies all but the curve", .text = &options.like},
        {"json", NULL, "print the errors as JSON too", .flag = &options.json},
        {"version", NULL, "show the version", .flag = &show_version},
    };
    const command_spec command = {
        .command = "part-fit",
        .usage = "[OPTION]... SWEEP.csv...",
        .description =
            "Fits a card's power and speed curve, and reports its error on the workloads left out.\n"
            "A sweep has the columns gpu,workload,power_limit_w,core_mhz,mem_mhz,power_w,throughput.",
        .options = specs,
        .option_count = COUNT_OF(specs),
        .max_operands = MAX_FILES};
    int first = options_parse(&command, argc, argv, error);
    if (first < 0) return false;
    if (show_version) return printf("part-fit %s\n", PART_VERSION) > 0;
    if (first == argc) return FAIL(error, ERROR_INVALID, "name a sweep file; see `part-fit --help`");
    if (!options.like != !options.output)
        return FAIL(error, ERROR_INVALID, "--output and --like go together");
    if (is_known(options.known.knee_mhz) != is_known(options.known.voltage_rise))
        return FAIL(error, ERROR_INVALID, "--knee-mhz and --voltage-rise go together");
    sweep_set set;
    bool done = sweep_read(argv + first, argc - first, options.max_w, &set, &NOTES, error) &&
                fit_and_report(&set, &options, error);
    sweep_free(&set);
    return done;
}

int main(int argc, char **argv) {
    part_error error = {0};
    if (run(argc, argv, &error)) return EXIT_SUCCESS;
    fprintf(stderr, "part-fit: %s\n", error.message);
    return EXIT_FAILURE;
}

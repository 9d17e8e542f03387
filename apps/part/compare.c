#include "base/file.h"
#include "capture/figures.h"
#include "commands.h"
#include "comparison.h"
#include "method_options.h"
#include "only_option.h"
#include "output.h"
#include "report/html.h"

#include <stdlib.h>

static const double LEAST_JUDGED_S = 5;

static bool check_report_path(const char *report_path, const char *load_path, const char *weights_path,
                              part_error *error) {
    if (weights_path && file_is_same(report_path, weights_path))
        return FAIL(error, ERROR_INVALID, "--report would overwrite the weights %s; give it another name",
                    weights_path);
    if (file_is_same(report_path, load_path))
        return FAIL(error, ERROR_INVALID, "--report would overwrite the load %s; give it another name",
                    load_path);
    return file_check_writable(report_path, error);
}

/* Captures often last only seconds. */
static bool fill_warm_up(const experiment *setup, frame_load *load, const notifier *notes,
                         part_error *error) {
    int count = load->count;
    double wanted = fmin(ceil((setup->warm_up_s + LEAST_JUDGED_S) * setup->fps), LOAD_MAX_FRAMES / 2.0);
    while (load->count < wanted || load->count % count != 0)
        if (!load_add_frame(load, load->frame_ms[load->count % count], error)) return false;
    if (load->count > count)
        notify(notes, "the capture's %d frames are played %d times, to outlast the warm-up", count,
               load->count / count);
    return true;
}

static json_t *encode(const comparison *results, capture_format format, const capture_figures *captured) {
    json_t *root = comparison_to_json(results, false);
    if (capture_is_foreign(format))
        json_object_set_new(root, "capture",
                            json_pack("{s:s, s:o, s:s}", "format", CAPTURE_FORMAT_NAMES[format], "limited_by",
                                      json_from_text_or_null(BOUND_NAMES[captured->bound]), "work_from",
                                      WORK_SOURCE_NAMES[captured->source]));
    const power_limits *limits = &results->setup->limits;
    if (limits->budget_w > 0) json_object_set_new(root, "budget_w", json_real(limits->budget_w));
    if (limits->max_temperature_c > 0)
        json_object_set_new(root, "max_temp_c", json_real(limits->max_temperature_c));
    for (int i = 0; i < results->count && has_power_limits(limits); i++) {
        const sim_result *result = &results->policies[i];
        json_t *figures = json_object_get(json_object_get(root, "policies"), sim_policy_name(result->policy));
        json_object_set_new(figures, "worst_second_w", json_from_reading(result->worst_second_w));
        json_object_set_new(figures, "peak_temperature_c", json_from_reading(result->peak_temperature_c));
    }
    return root;
}

int command_compare(int argc, char **argv) {
    experiment setup = default_experiment();
    const char *load_path = NULL, *report_path = NULL, *control = "auto", *only = NULL;
    option_list cards = {0}, policies = {0};
    method_request learned = {0};
    bool json = false;
    int seed = 1;
    const option_spec options[] = {
        {"load", "FILE", "a capture (see `part inspect`), a trace, or a CSV file with a frame_ms column",
         .text = &load_path},
        ONLY_OPTION(only),
        {"fps", "N", "the frame rate to hold", .number = &setup.fps, .low = MIN_FPS, .high = MAX_FPS},
        {"cards", "LIST", "profiles, by name or path (default: rtx3090,rtx4080,rx7900xtx)", .list = &cards},
        {"demand", "X", "the load's mean as a fraction of all cards' full speed (default: 0.7)",
         .number = &setup.demand, .low = 0.01, .high = 4},
        {"warm-up", "SECONDS", "seconds of the load that count for no policy (default: 10)",
         .number = &setup.warm_up_s, .low = 0, .high = 1e5},
        {"policy", "LIST",
         "of static, limiter, simple, paper, part, zeus, autotdp, geopm, oracle (default: all)",
         .list = &policies},
        {"nodes", "N", "machines with these cards, in lockstep on each frame (default: 1)",
         .integer = &setup.node_count, .low = 1, .high = SIM_MAX_NODES},
        {"control", "WHAT", "for simple, paper and part: auto (each one's own; the default), clocks or caps",
         .text = &control},
        {"budget", "WATTS", "keep each node's cards together within this", .number = &setup.limits.budget_w,
         .low = 1, .high = 1e5},
        {"max-temp", "C", "keep each card's temperature under this",
         .number = &setup.limits.max_temperature_c, .low = 30, .high = 120},
        METHOD_OPTIONS(learned),
        {"seed", "N", "for the simulated noise (default: 1)", .integer = &seed, .low = 0, .high = INT_MAX},
        {"report", "FILE", "also write an HTML report with charts", .text = &report_path},
        {"json", NULL, "print JSON", .flag = &json},
    };
    const command_spec spec = {"part compare",
                               "--load FILE --fps N [OPTION]...",
                               "Plays a load on simulated cards under each policy. Touches no hardware.",
                               options,
                               COUNT_OF(options),
                               0,
                               false};
    part_error error;
    frame_load load = {0};
    comparison results = {0};
    capture_format format;
    capture_figures figures;
    held_notes notes = {0};
    bool done =
        options_parse(&spec, argc, argv, &error) >= 0 &&
        ((load_path && is_known(setup.fps)) ||
         FAIL(&error, ERROR_INVALID, "give both --load FILE and --fps N; see `part compare --help`")) &&
        (!report_path || check_report_path(report_path, load_path, learned.weights_path, &error)) &&
        binding_find_choice(control, &setup.control, &error) && choose_cards(&setup, &cards, &error) &&
        method_choose(&learned, &setup.method, &error) &&
        capture_read_load(load_path, only, &load, &format, &figures, &(notifier){hold_note, &notes}, &error);
    setup.load = &load;
    setup.seed = (uint64_t)seed;
    done = done &&
           (!capture_is_foreign(format) ||
            fill_warm_up(&setup, &load, &(notifier){hold_note, &notes}, &error)) &&
           run_comparison(&setup, &policies, &results, &error);
    if (done) release_notes(&notes);
    for (int i = 0; done && i < results.count; i++)
        if (results.policies[i].learned_failed)
            notify(&NOTES,
                   "under %s, a learned network gave a result that is not a number, and the plain controller "
                   "took over",
                   sim_policy_name(results.policies[i].policy));
    int status = done ? EXIT_SUCCESS : fail_with(&error, EXIT_BAD_INPUT);
    if (done && json) status = print_json(encode(&results, format, &figures));
    if (done && !json) print_comparison(&results);
    if (done && !json && capture_is_foreign(format) && cards.count == 0)
        notify(&NOTES, "this is the capture's shape on three other cards; `part inspect` suggests --cards "
                       "and --demand that are nearer to it");
    if (done && report_path &&
        !report_write(report_path, &results, &(report_subject){.load_name = load_path}, &error))
        status = fail_with(&error, EXIT_FAILED);
    free(results.policies);
    free(learned.weights);
    load_free(&load);
    return status;
}

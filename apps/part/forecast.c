#include "base/number.h"
#include "capture/figures.h"
#include "commands.h"
#include "common/options.h"
#include "control/features.h"
#include "control/forecast_score.h"
#include "govern/weights_file.h"
#include "only_option.h"
#include "output.h"

#include <stdio.h>
#include <stdlib.h>

static json_t *encode_score(const forecast_score *score, int block_frames, const block_forecast *rows) {
    json_t *errors = json_object(), *blocks = json_array();
    for (predictor_kind predictor = 0; predictor < PREDICTOR_COUNT; predictor++)
        json_object_set_new(errors, predictor_key(predictor), json_from_reading(score->error[predictor]));
    for (const block_forecast *row = rows; row <= rows + score->blocks; row++)
        json_array_append_new(blocks, json_pack("{s:f, s:o, s:o}", "actual_ms", row->actual_ms,
                                                "predicted_ms", json_from_reading(row->predicted_ms),
                                                "upper_ms", json_from_reading(row->upper_ms)));
    return json_pack("{s:i, s:o, s:f, s:f, s:o}", "block_frames", block_frames, "error", errors,
                     "upper_quantile", UPPER_QUANTILE, "below_upper", score->below_upper, "blocks", blocks);
}

/* More readers of numbers take NaN than take an empty cell. */
static void print_cell(double ms) {
    if (is_known(ms))
        printf(",%.7g", ms);
    else
        printf(",NaN");
}

static void print_rows(const block_forecast *rows, int count, bool with_upper) {
    printf("actual_ms,predicted_ms%s\n", with_upper ? ",upper_ms" : "");
    for (const block_forecast *row = rows; row < rows + count; row++) {
        printf("%.7g", row->actual_ms);
        print_cell(row->predicted_ms);
        if (with_upper) print_cell(row->upper_ms);
        printf("\n");
    }
}

static void print_score(const forecast_score *score, int block_frames) {
    fflush(stdout);
    fprintf(stderr, "Mean absolute percentage error over %d blocks of %d:\n", score->blocks, block_frames);
    for (predictor_kind predictor = 0; predictor < PREDICTOR_COUNT; predictor++)
        fprintf(stderr, "  %-31s %6.2f%%\n", predictor_label(predictor), 100 * score->error[predictor]);
    fprintf(
        stderr,
        "The best averages are picked in hindsight. %.1f%% of frames kept below the GRU's %.0f%% quantile.\n",
        100 * score->below_upper, 100 * UPPER_QUANTILE);
}

int command_forecast(int argc, char **argv) {
    int block_frames = 6;
    const char *weights_path = NULL, *only = NULL;
    bool json = false, with_upper = false;
    const option_spec options[] = {
        {"block", "N", "predict the mean of each N frames (default: 6)", .integer = &block_frames, .low = 1,
         .high = LOAD_MAX_FRAMES},
        {"upper", NULL, "add a column with the cost that 95% of frames should keep below",
         .flag = &with_upper},
        {"weights", "FILE", "from `part train` (default: the built-in ones)", .text = &weights_path},
        ONLY_OPTION(only),
        {"json", NULL, "print JSON, with the errors", .flag = &json},
    };
    const command_spec spec = {
        "part forecast",
        "FILE [OPTION]...",
        "Prints the GRU's forecasts for a capture, a trace or a CSV file with a frame_ms column, each\n"
        "from earlier blocks alone. Its error, and the naive baselines', go to standard error.",
        options,
        COUNT_OF(options),
        1,
        false};
    part_error error;
    frame_load load = {0};
    learned_weights *weights = NULL;
    block_forecast *rows = NULL;
    forecast_score score;
    held_notes notes = {0};
    int first = options_parse(&spec, argc, argv, &error);
    bool read =
        first >= 0 &&
        (first < argc ||
         FAIL(&error, ERROR_INVALID, "give a file of frame times; see `part forecast --help`")) &&
        (weights = weights_read(weights_path, &error)) &&
        capture_read_load(argv[first], only, &load, NULL, NULL, &(notifier){hold_note, &notes}, &error) &&
        ((rows = calloc((size_t)(load.count / block_frames) + 1, sizeof *rows)) || FAIL_MEMORY(&error));
    bool done =
        read && forecast_score_load(weights, load.frame_ms, load.count, block_frames, &score, rows, &error);
    if (read && !done)
        error_prefix(&error,
                     "%s: ", load.count / block_frames < 2 || !weights_path ? argv[first] : weights_path);
    if (done) release_notes(&notes);
    int status = done ? EXIT_SUCCESS : fail_with(&error, EXIT_BAD_INPUT);
    if (done && json) status = print_json(encode_score(&score, block_frames, rows));
    if (done && !json) print_rows(rows, score.blocks + 1, with_upper);
    if (done && !json) print_score(&score, block_frames);
    free(rows);
    free(weights);
    load_free(&load);
    return status;
}

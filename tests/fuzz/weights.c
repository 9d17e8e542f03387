/* The input is a list of edits to the built-in weights. */
#include "control/forecast_score.h"
#include "fuzz.h"
#include "govern/weights_file.h"

void fuzz_one(fuzz_input input, part_error *error) {
    static bool has_sample;
    if (!has_sample) {
        learned_weights *built_in = weights_read(NULL, error);
        REQUIRE(has_sample = built_in && weights_write(fuzz_path("sample"), built_in, json_object(), error));
        free(built_in);
    }
    learned_weights *weights = weights_read(fuzz_edited_bundle(fuzz_path("sample"), input), error);
    REQUIRE(weights || input.size > 0);
    if (!fuzz_accepts(weights, error)) return;
    const double frame_ms[] = {10, 11, 12, 30, 9, 10};
    block_forecast rows[COUNT_OF(frame_ms) + 1];
    forecast_score score;
    fuzz_accepts(forecast_score_load(weights, frame_ms, COUNT_OF(frame_ms), 1, &score, rows, error), error);
    json_decref(weights_load_names(weights));
    free(weights);
}

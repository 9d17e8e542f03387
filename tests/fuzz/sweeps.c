/* Sweeps, up to their analysis, and benchmarks' reports. */
#include "formats/score.h"
#include "fuzz.h"
#include "tune/analysis.h"

void fuzz_one(fuzz_input input, part_error *error) {
    const char *path = fuzz_file("sweep", input.bytes, input.size);
    program_score score;
    if (input.size > 0 && *input.bytes == '{') {
        if (fuzz_accepts(score_read(path, NULL, &score, error), error)) REQUIRE(score.score > 0);
        if (fuzz_accepts(score_read(path, "results.0.rate", &score, error), error)) REQUIRE(score.score > 0);
        return;
    }
    tune_objective objective = {.kind = input.size % 2 ? OBJECTIVE_EFFICIENCY : OBJECTIVE_ENERGY_DELAY};
    series_set *set = series_set_create(&objective);
    analysis result = {0};
    if (fuzz_accepts(sweep_file_read(path, series_set_add, set, &NO_NOTES, error) &&
                         series_judge(set, error) && analysis_make(set, &objective, &result, error),
                     error))
        REQUIRE(result.series_count == series_count(set));
    analysis_free(&result);
    series_set_destroy(set);
}

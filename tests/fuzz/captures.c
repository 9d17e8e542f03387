/* Captures, loads and traces, up to what `compare` and `report` make of them. */
#include "fuzz.h"
#include "report/capture_digest.h"

static void check_load(const capture *read, const capture_figures *figures, part_error *error) {
    frame_load load;
    if (!fuzz_accepts(capture_to_load(read, figures, &load, error), error)) return;
    for (int i = 0; i < load.count; i++) REQUIRE(load.frame_ms[i] > 0 && isfinite(load.frame_ms[i]));
    capture_explain_load(read, figures, &NO_NOTES);
    load_free(&load);
}

void fuzz_one(fuzz_input input, part_error *error) {
    static trace_digest digest;
    const char *path = fuzz_file("capture", input.bytes, input.size);
    capture read;
    capture_figures figures;
    memset(&digest, 0, sizeof digest);
    if (fuzz_accepts(capture_read(path, NULL, &read, error), error)) {
        REQUIRE(capture_measure(&read, &figures, error) && figures.row_count > 0);
        REQUIRE(!(figures.mean_frame_ms <= 0) && !(figures.power_w < 0) && !(figures.duration_s < 0));
        check_load(&read, &figures, error);
        if (capture_is_foreign(read.format))
            fuzz_accepts(digest_capture(&digest, &read, &figures, error), error);
    }
    if (read.format == CAPTURE_TRACE) fuzz_accepts(digest_read(&digest, path, error), error);
    digest_free(&digest);
    capture_free(&read);
}

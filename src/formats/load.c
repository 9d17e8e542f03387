#include "formats/load.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { RECORD_VERSION = 1, GROWTH_FRAMES = 16384 };
static const double MIN_FRAME_MS = 1e-6, MAX_FRAME_MS = 3600e3;

bool load_check_version(const char *text, const char *kind, int newest, part_error *error) {
    char title[64];
    TEXT_FORMAT(title, "# PART %s", kind);
    const char *version = text_starts_with(text, title) ? strstr(text, "version ") : NULL;
    return !version || strtol(version + strlen("version "), NULL, 10) <= newest ||
           FAIL(error, ERROR_UNSUPPORTED, "this %s needs a newer PART", kind);
}

bool load_check_title(void *context, const char *text, part_error *error) {
    (void)context;
    if (text_starts_with(text, "# PART tile record"))
        return FAIL(error, ERROR_UNSUPPORTED,
                    "this is a record of tiles; `part-render --record` writes a load");
    return load_check_version(text, "render record", RECORD_VERSION, error);
}

bool load_check_frame(double frame_ms, part_error *error) {
    return !(frame_ms < MIN_FRAME_MS || frame_ms > MAX_FRAME_MS) ||
           FAIL(error, ERROR_INVALID, "frame_ms is %g, but a frame takes from a nanosecond to an hour",
                frame_ms);
}

bool load_add_frame(frame_load *load, double frame_ms, part_error *error) {
    if (!load_check_frame(frame_ms, error)) return false;
    if (load->count == LOAD_MAX_FRAMES)
        return FAIL(error, ERROR_INVALID, "over the limit of %d frames; cut the file", LOAD_MAX_FRAMES);
    if (load->count % GROWTH_FRAMES == 0) {
        double *grown = reallocarray(load->frame_ms, (size_t)load->count + GROWTH_FRAMES, sizeof *grown);
        if (!grown) return FAIL_MEMORY(error);
        load->frame_ms = grown;
    }
    load->frame_ms[load->count++] = frame_ms;
    return true;
}

bool load_shipped_path(const char *name, char path[PATH_MAX], part_error *error) {
    char relative[64];
    TEXT_FORMAT(relative, "loads/%s.csv", name);
    return path_of_shipped(relative, path, error);
}

void load_free(frame_load *load) {
    free(load->frame_ms);
    *load = (frame_load){0};
}

double load_total_ms(const frame_load *load) {
    double total_ms = 0;
    for (int i = 0; i < load->count; i++) total_ms += load->frame_ms[i];
    return total_ms;
}

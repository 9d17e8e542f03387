/* Counts samples, or tiles where the line shows none. Both restart with each frame and view layer. */
#include "progress/preset.h"

enum { FRAME = 1, SAMPLES, TILES };

typedef struct {
    double frame;
} blender_state;

static void read_line(void *context, const line_pattern *match, double time_s, progress_marks *marks) {
    blender_state *state = context;
    double frame = preset_number(match, FRAME), samples = preset_number(match, SAMPLES);
    if (frame != state->frame) marks_end_count(marks);
    state->frame = frame;
    if (is_known(samples))
        marks_count(marks, time_s, samples, "samples");
    else
        marks_count(marks, time_s, preset_number(match, TILES), "tiles");
}

const progress_preset PRESET_BLENDER = {
    .name = "blender",
    .unit = "samples",
    .pattern = "Fra: ?(-?\\d+) (?:.*[|,] (?:Path Tracing )?(?:Sample|Rendering) (\\d+) ?/ ?\\d"
               "|.*\\| (?:Rendered|Path Tracing Tile) (\\d+)/\\d).*$",
    .state_bytes = sizeof(blender_state),
    .read = read_line,
};

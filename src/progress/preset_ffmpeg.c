/* Counts frames; or seconds of output where there is no video, or only a cover picture. */
#include "progress/preset.h"

enum { FIELD = 1, FRAMES, TIME };

typedef struct {
    bool block_has_video; /* in a -progress block, frame= comes before out_time= */
} ffmpeg_state;

static void read_line(void *context, const line_pattern *match, double time_s, progress_marks *marks) {
    ffmpeg_state *state = context;
    double frames = preset_number(match, FRAMES), output_s = preset_seconds(match, TIME);
    char field = *pattern_get(match, FIELD).text;
    bool in_block = field == 'o', alone = field == 'f' && !is_known(output_s);
    if (frames > 1)
        marks_count(marks, time_s, frames, "frames");
    else if (output_s > 0 && !(in_block && state->block_has_video))
        marks_count(marks, time_s, output_s, "seconds");
    if (alone) state->block_has_video = frames > 1;
    if (field == 'p') state->block_has_video = false;
}

/* The time is cut to hundredths, so that a block agrees with the stats line printed beside it. */
#define OUTPUT_TIME "(\\d+):(\\d+):(\\d+\\.\\d\\d)"

const progress_preset PRESET_FFMPEG = {
    .name = "ffmpeg",
    .unit = "frames",
    .pattern = "(?|(frame)= *(\\d+) fps=.*? time=(?:" OUTPUT_TIME "|\\S+) "
               "|(size)=() *\\S+ time=" OUTPUT_TIME " "
               "|^(frame)=(\\d+)$|^(out_time)=()" OUTPUT_TIME "\\d*$|^(progress)=(?:continue|end)$)",
    .state_bytes = sizeof(ffmpeg_state),
    .read = read_line,
};

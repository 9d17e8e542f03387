/* Counts frames; or seconds of output where there is no video, or only a cover picture. */
#include "progress/preset.h"

enum { FIELD = 1, FRAMES, TIME };
static const double LONGEST_FIRST_FRAME_S = 5; /* of output; a picture that lasts longer is a cover */

/* In a -progress block, frame= comes some lines before out_time=. */
typedef struct {
    bool in_block;
    double block_frames;
} ffmpeg_state;

static void read_line(void *context, const line_pattern *match, double time_s, progress_marks *marks) {
    ffmpeg_state *state = context;
    double frames = preset_number(match, FRAMES), output_s = preset_seconds(match, TIME);
    char field = *pattern_get(match, FIELD).text;
    if (field == 'o' && state->in_block) frames = state->block_frames;
    if (frames > 1 || (is_known(frames) && output_s < LONGEST_FIRST_FRAME_S))
        marks_count(marks, time_s, frames, "frames");
    else
        marks_count(marks, time_s, output_s, "seconds");
    if (field == 'f' && !is_known(output_s)) *state = (ffmpeg_state){true, frames};
    if (field == 'p') state->in_block = false;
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

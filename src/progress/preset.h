/* How the progress lines of a known program are read. */
#ifndef PART_PROGRESS_PRESET_H
#define PART_PROGRESS_PRESET_H

#include "base/number.h"
#include "progress/marks.h"
#include "progress/pattern.h"

typedef struct {
    const char *name, *unit;
    const char *pattern; /* an unfinished line is read once something follows the first group */
    size_t state_bytes;  /* the state starts as all zeros */
    void (*read)(void *state, const line_pattern *match, double time_s, progress_marks *marks);
    void (*flush)(void *state, double now_s, progress_marks *marks); /* may be NULL */
} progress_preset;

extern const progress_preset PRESET_TQDM, PRESET_FFMPEG, PRESET_BLENDER, PRESET_VLLM;

static inline double preset_number(const line_pattern *match, int group) {
    return pattern_number(match, group, NULL);
}

/* Of [hours:]minutes:seconds in three groups from `first`. */
static inline double preset_seconds(const line_pattern *match, int first) {
    return known_or(preset_number(match, first), 0) * 3600 + preset_number(match, first + 1) * 60 +
           preset_number(match, first + 2);
}

#endif

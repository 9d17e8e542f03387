/* Turns the operands of `part experiment` into loads: shipped, given, or rendered now. */
#ifndef PART_APPS_EXPERIMENT_SCENES_H
#define PART_APPS_EXPERIMENT_SCENES_H

#include "study/study.h"

typedef struct {
    const char *const *operands; /* with none, every built-in scene */
    int operand_count;
    const char *folder, *size;
    int frames; /* 0 for each scene's own number */
    bool render_builtin;
    const char *outputs[2]; /* files that no operand may be */
} scene_request;

/* Reads every load, and renders one frame of each scene that needs rendering, so that a bad one is refused
 * before the long work. */
bool scenes_check(const scene_request *request, study *work, part_error *error);
/* Renders the scenes that need it, and keeps their recordings in the folder. */
bool scenes_render(const scene_request *request, study *work, part_error *error);

#endif

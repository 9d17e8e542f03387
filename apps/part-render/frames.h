/* The frame loop: has each frame drawn, and shows, accumulates and saves it. */
#ifndef PART_APPS_RENDER_FRAMES_H
#define PART_APPS_RENDER_FRAMES_H

#include "painter.h"
#include "progress.h"
#include "stage.h"

/* After an interrupt it saves the frames that were whole, and succeeds. `progress` is the caller's meter, or
 * NULL for a usual one. */
bool frames_render(render_stage *stage, frame_painter *painter, progress_meter *progress, part_error *error);

#endif

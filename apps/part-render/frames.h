/* The frame loop: asks the governor, draws, shows and saves. */
#ifndef PART_APPS_RENDER_FRAMES_H
#define PART_APPS_RENDER_FRAMES_H

#include "devices.h"
#include "stage.h"

/* After an interrupt it saves the frames that were whole, and succeeds. */
bool frames_render(render_stage *stage, const device_set *devices, const notifier *warnings,
                   part_error *error);

#endif

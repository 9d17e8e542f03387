/* The command line of part-render. */
#ifndef PART_APPS_RENDER_SETTINGS_H
#define PART_APPS_RENDER_SETTINGS_H

#include "base/error.h"

#include <limits.h>

typedef struct {
    const char *scene;
    int width_px, height_px, samples_per_pixel, frame_count, seed, thread_count;
    double fps, start_s;
    const char *output, *record, *summary; /* NULL when not wanted */
    bool quiet, version;
} render_settings;

/* Also checks that the files can be written, so that no long render ends with nowhere to go. */
bool settings_parse(int argc, char **argv, render_settings *settings, part_error *error);

/* Whether this frame is saved, and if so under which name. */
bool settings_image_path(const render_settings *settings, int frame, char path[PATH_MAX]);

#endif

/* The command line of part-render. */
#ifndef PART_APPS_RENDER_SETTINGS_H
#define PART_APPS_RENDER_SETTINGS_H

#include "cluster_settings.h"

#include "formats/load.h"
#include "render/split.h"

#include <limits.h>

enum { SETTINGS_ENDLESS = INT_MAX - LOAD_MAX_FRAMES }; /* frames */

typedef struct {
    bool is_vulkan;
    int thread_count; /* of a CPU device */
    const char *card; /* a Vulkan card's number, id or PCI address; NULL for every one */
} device_choice;

/* What is not given is NULL, UNKNOWN or, for the size, 0. */
typedef struct {
    const char *scene, *sky;
    int width_px, height_px, samples_per_pixel, frame_count, first_frame, seed, thread_count;
    int bounces; /* -1: the scene's own */
    double fps, start_s, max_radiance, exposure_stops;

    int camera; /* -1: the path, or else the first */
    bool has_view;
    vec3 eye, target;
    vec3 up; /* zero: the scene's own */
    double orbit_s, view_deg, lens_radius, focus_distance;

    device_choice devices[SPLIT_MAX_WORKERS];
    int device_count;

    const char *output, *record, *tile_record, *summary;
    const char *number_mark; /* the %d or %04d in `output` */
    int number_digits;
    bool window, quiet, version, list_scenes, list_devices;

    const char *checkpoint;
    double checkpoint_every_s;
    bool accumulate, resume;
    cluster_settings cluster;
} render_settings;

bool settings_parse(int argc, char **argv, render_settings *settings, part_error *error);
/* Checks that the files can be written, so that no long render ends with nowhere to go. */
bool settings_check_outputs(const render_settings *settings, part_error *error);

/* `output`, with the frame's number in it if it has a mark for one. */
void settings_image_path(const render_settings *settings, int frame, char path[PATH_MAX]);
/* Whether an output would replace this file. */
bool settings_overwrites(const render_settings *settings, const char *path);
/* Removes what a run that was killed while saving has left beside the images and the checkpoint. */
void settings_remove_drafts(const render_settings *settings);

#endif

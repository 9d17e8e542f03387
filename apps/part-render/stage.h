/* The scene and its camera, as the command line asks for them. */
#ifndef PART_APPS_RENDER_STAGE_H
#define PART_APPS_RENDER_STAGE_H

#include "settings.h"

#include "render/scene/orbit.h"

typedef struct {
    render_scene scene;
    const render_settings *settings;
    bool follows_path;
    camera_pose pose; /* unless it follows the path; an orbit starts from it */
    camera_orbit orbit;
    digest picture; /* only for a cluster or a checkpoint */
} render_stage;

/* Fails unless the name is a built-in scene's, or could be a file's. */
bool stage_check_name(const char *name, part_error *error);

/* The caller frees the scene, even after a failure. */
bool stage_prepare(render_stage *stage, const render_settings *settings, const notifier *warnings,
                   part_error *error);

camera_pose stage_camera(const render_stage *stage, double time_s);
frame_data stage_frame(const render_stage *stage, const camera_pose *pose, int frame_index);

#endif

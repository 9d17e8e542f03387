/* What the catalog lists. Each fills a scene that has been begun. */
#ifndef PART_RENDER_BUILTIN_SCENES_H
#define PART_RENDER_BUILTIN_SCENES_H

#include "render/scene/scene.h"

/* What all of them set: the camera's path, a filmic picture, and a limit that keeps fireflies down. */
static inline void set_filming(render_scene *scene, const camera_shot *shots, int shot_count,
                               float max_radiance) {
    scene->path = (camera_path){shots, shot_count};
    scene->tone.kind = TONE_FILMIC;
    scene->max_radiance = max_radiance;
}

void box_build(render_scene *scene);
void turntable_build(render_scene *scene);
void market_build(render_scene *scene);
void gallery_build(render_scene *scene);
void courtyard_build(render_scene *scene);
void forest_build(render_scene *scene);

#endif

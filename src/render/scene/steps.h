/* What the files of this folder share. */
#ifndef PART_RENDER_SCENE_STEPS_H
#define PART_RENDER_SCENE_STEPS_H

#include "render/scene/scene.h"

static inline bool scene_is_sound(const render_scene *scene) { return scene->fault.kind == ERROR_NONE; }

/* Each is true if `holds` and nothing has failed before; else the first failure is kept. */
#define SCENE_REQUIRE(scene, holds, ...)                                                                     \
    (scene_is_sound(scene) && ((holds) || FAIL(&(scene)->fault, ERROR_INVALID, __VA_ARGS__)))
#define SCENE_ALLOCATED(scene, holds) (scene_is_sound(scene) && ((holds) || FAIL_MEMORY(&(scene)->fault)))
#define SCENE_PUSH(scene, array, ...) SCENE_ALLOCATED(scene, ARRAY_PUSH((scene)->array, __VA_ARGS__))

static inline vec3 scene_corner(const render_scene *scene, uint32_t triangle, int corner) {
    return scene->vertices.items[scene->triangles.items[triangle].vertices[corner]].position;
}

/* Adds the curve that scene_texture's first_curve_point refers to. */
uint32_t images_add_curve(render_scene *scene, float gamma);

/* The steps of scene_finish, in order. */
void merge_objects(render_scene *scene);
void emitters_build(render_scene *scene);
void sky_prepare(render_scene *scene);
void albedo_tabulate(render_scene *scene);

/* Radiance times area, summed over the objects of an unfinished scene. */
double emitters_total(const render_scene *scene);

#endif

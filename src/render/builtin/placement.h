/* Where the parts of a built-in scene go. */
#ifndef PART_RENDER_BUILTIN_PLACEMENT_H
#define PART_RENDER_BUILTIN_PLACEMENT_H

#include "render/scene/scene.h"

typedef struct {
    render_scene *scene;
    uint32_t first_material; /* a paint is an index into the scene's own table, which begins here */
    affine to_mesh;
} placement;

/* Adds a scene's table of paints, in which a mix names its parts by their paints. Returns the origin. */
placement place_in(render_scene *scene, const scene_material *paints, int paint_count);

placement place_moved(placement at, vec3 offset);
placement place_scaled(placement at, float factor);
/* About its own y axis, and about its own x axis. */
placement place_turned(placement at, float angle_rad);
placement place_tilted(placement at, float angle_rad);
/* With its y axis along a direction. */
placement place_pointed(placement at, vec3 direction);

enum { OWN_PAINTS = -1 };
/* Shows a mesh there, in one paint or in its own. */
void place_mesh(placement at, uint32_t mesh, int paint);
/* Begins a mesh that stands once, where its shapes are put. */
void place_scenery(placement origin);

#endif

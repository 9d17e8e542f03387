/* Simple shapes, added to a scene as triangles. Lengths are in metres. */
#ifndef PART_RENDER_SHAPES_H
#define PART_RENDER_SHAPES_H

#include "render/scene.h"

/* Where shapes go: their coordinates are relative to this origin and these axes. */
typedef struct {
    render_scene *scene;
    vec3 origin;
    basis axes;
} placement;

placement place_in(render_scene *scene);
placement place_moved(placement at, vec3 offset);
/* About its own y axis, and about its own x axis. */
placement place_turned(placement at, float angle_rad);
placement place_tilted(placement at, float angle_rad);

/* Quads and solids made of them have no inside, so they suit only opaque materials. */
void shape_quad(placement at, int paint, const vec3 corners[4]);
void shape_prism(placement at, int paint, const vec3 face[4], vec3 extrusion);
void shape_box(placement at, int paint, vec3 low, vec3 high);

/* A smooth surface of columns x rows quads. `vertex_at` takes two fractions from 0 to 1. */
typedef scene_vertex (*surface_function)(const void *context, float across, float along);
void shape_surface(placement at, int paint, int columns, int rows, surface_function vertex_at,
                   const void *context);

void shape_sphere(placement at, int paint, float radius_m, int sides);
/* A torus around the y axis. */
void shape_ring(placement at, int paint, float radius_m, float tube_radius_m);

typedef struct {
    float radius_m, height_m;
} outline_point;

/* Spins an outline, given from the bottom up, around the y axis. */
void shape_lathe(placement at, int paint, const outline_point *outline, int point_count);

#endif

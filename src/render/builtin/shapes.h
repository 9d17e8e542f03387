/* Simple shapes, added as triangles to the mesh begun last. Lengths are in metres, and y is up. */
#ifndef PART_RENDER_BUILTIN_SHAPES_H
#define PART_RENDER_BUILTIN_SHAPES_H

#include "render/builtin/placement.h"

/* Flat shapes have texture coordinates in metres, which line up from one shape to the next. A quad's front is
 * the side from which its corners run counter-clockwise; a solid's faces look outwards. */
void shape_quad(placement at, int paint, const vec3 corners[4]);
void shape_prism(placement at, int paint, const vec3 face[4], vec3 extrusion);
void shape_box(placement at, int paint, vec3 low, vec3 high);
/* A rectangle and a rhombus around the origin, facing up. */
void shape_flat(placement at, int paint, float half_x_m, float half_z_m);
void shape_diamond(placement at, int paint, float half_x_m, float half_z_m);
/* A rectangle that stands on the origin, faces +z and shows its texture once. */
void shape_card(placement at, int paint, float width_m, float height_m);

typedef struct {
    vec3 position, normal;
    vec3 colour; /* for materials that use vertex colours; left alone if it is all zeros */
} surface_point;

/* A smooth surface of columns x rows quads. `point_at` takes two fractions from 0 to 1, which are also the
 * texture coordinates. */
typedef surface_point surface_function(const void *context, float across, float along);
void shape_surface(placement at, int paint, int columns, int rows, surface_function *point_at,
                   const void *context);

void shape_sphere(placement at, int paint, float radius_m, int sides);
/* A torus around the y axis. */
void shape_ring(placement at, int paint, float radius_m, float tube_radius_m);

typedef struct {
    float radius_m, height_m;
} outline_point;

/* Spins an outline, given from the bottom up, around the y axis. */
void shape_lathe(placement at, int paint, const outline_point *outline, int point_count);
/* Likewise, with a chosen number of sides. */
void shape_spun(placement at, int paint, const outline_point *outline, int point_count, int sides);
/* A thin, tapering tube without ends. */
void shape_rod(placement at, int paint, vec3 from, vec3 to, float from_radius_m, float to_radius_m);
/* A closed tube, in the hues of the rainbow, that winds about the z axis and through a ring of radius 1. */
void shape_knot(placement at, int paint, int turns_about, int turns_through, float tube_radius_m);

#endif

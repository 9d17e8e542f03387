#include "render/builtin/shapes.h"

#include "render/builtin/pattern.h"

enum { LATHE_SIDES = 24, RING_SIDES = 64, TUBE_SIDES = 10, ROD_SIDES = 6, KNOT_STEPS = 320, KNOT_SIDES = 20 };

static void join_corners(placement at, int paint, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    uint32_t material = at.first_material + (uint32_t)paint;
    scene_add_triangle(at.scene, (scene_triangle){{a, b, c}, material});
    scene_add_triangle(at.scene, (scene_triangle){{a, c, d}, material});
}

static uint32_t add_vertex(placement at, vec3 position, vec3 normal, float u, float v) {
    return scene_add_vertex(at.scene, (scene_vertex){with_w(affine_point(at.to_mesh, position), u),
                                                     with_w(affine_direction(at.to_mesh, normal), v)});
}

static vec3 quad_normal(const vec3 corners[4]) {
    return normalize(cross(corners[2] - corners[0], corners[3] - corners[1]));
}

void shape_quad(placement at, int paint, const vec3 corners[4]) {
    vec3 normal = normalize(affine_direction(at.to_mesh, quad_normal(corners)));
    vec3 right = fabsf(normal[Y]) > 0.999F ? vec3(1, 0, 0) : normalize(cross(vec3(0, 1, 0), normal));
    vec3 down = cross(right, normal);
    uint32_t added[4];
    for (int i = 0; i < 4; i++) {
        vec3 point = affine_point(at.to_mesh, corners[i]);
        added[i] = add_vertex(at, corners[i], all3(0), dot(point, right), dot(point, down));
    }
    join_corners(at, paint, added[0], added[1], added[2], added[3]);
}

void shape_prism(placement at, int paint, const vec3 face[4], vec3 extrusion) {
    bool reversed = dot(quad_normal(face), extrusion) < 0;
    vec3 base[4];
    for (int i = 0; i < 4; i++) base[i] = face[reversed ? 3 - i : i];
    shape_quad(at, paint, (vec3[]){base[3], base[2], base[1], base[0]});
    shape_quad(at, paint,
               (vec3[]){base[0] + extrusion, base[1] + extrusion, base[2] + extrusion, base[3] + extrusion});
    for (int i = 0; i < 4; i++) {
        vec3 from = base[i], to = base[(i + 1) % 4];
        shape_quad(at, paint, (vec3[]){from, to, to + extrusion, from + extrusion});
    }
}

void shape_box(placement at, int paint, vec3 low, vec3 high) {
    vec3 face[] = {low, {high[X], low[Y], low[Z]}, {high[X], high[Y], low[Z]}, {low[X], high[Y], low[Z]}};
    shape_prism(at, paint, face, vec3(0, 0, high[Z] - low[Z]));
}

void shape_flat(placement at, int paint, float half_x_m, float half_z_m) {
    float x = half_x_m, z = half_z_m;
    shape_quad(at, paint, (vec3[]){{-x, 0, -z}, {-x, 0, z}, {x, 0, z}, {x, 0, -z}});
}

void shape_diamond(placement at, int paint, float half_x_m, float half_z_m) {
    shape_quad(at, paint, (vec3[]){{-half_x_m, 0, 0}, {0, 0, half_z_m}, {half_x_m, 0, 0}, {0, 0, -half_z_m}});
}

void shape_card(placement at, int paint, float width_m, float height_m) {
    static const float U[] = {0, 1, 1, 0}, V[] = {1, 1, 0, 0};
    uint32_t added[4];
    for (int i = 0; i < 4; i++)
        added[i] =
            add_vertex(at, vec3((U[i] - 0.5F) * width_m, (1 - V[i]) * height_m, 0), all3(0), U[i], V[i]);
    join_corners(at, paint, added[0], added[1], added[2], added[3]);
}

void shape_surface(placement at, int paint, int columns, int rows, surface_function *point_at,
                   const void *context) {
    uint32_t stride = (uint32_t)columns + 1;
    for (int row = 0; row <= rows; row++) {
        for (int column = 0; column <= columns; column++) {
            float across = (float)column / (float)columns, along = (float)row / (float)rows;
            surface_point point = point_at(context, across, along);
            uint32_t corner = add_vertex(at, point.position, point.normal, across, along);
            if (largest(point.colour) > 0) scene_colour_vertex(at.scene, pattern_bytes(point.colour));
            if (row > 0 && column > 0)
                join_corners(at, paint, corner, corner - stride, corner - stride - 1, corner - 1);
        }
    }
}

/* A whole turn gives exactly what no turn does, so that seams close. */
static surface_point spin(outline_point point, float outwards, float upwards, float turns) {
    vec3 way = level_direction(turns < 1 ? turns : 0);
    return (surface_point){.position = way * point.radius_m + vec3(0, point.height_m, 0),
                           .normal = way * outwards + vec3(0, upwards, 0)};
}

static surface_point sphere_point(const void *context, float across, float along) {
    float radius_m = *(const float *)context;
    float outwards = larger(0, sinf(PI_F * along)), upwards = -cosf(PI_F * along);
    return spin((outline_point){radius_m * outwards, radius_m * upwards}, outwards, upwards, across);
}

void shape_sphere(placement at, int paint, float radius_m, int sides) {
    shape_surface(at, paint, sides, sides / 2, sphere_point, &radius_m);
}

static surface_point ring_point(const void *context, float across, float along) {
    const float *radii_m = context;
    vec3 way = on_circle(along < 1 ? along : 0);
    return spin((outline_point){radii_m[0] + radii_m[1] * way[X], radii_m[1] * way[Y]}, way[X], way[Y],
                across);
}

void shape_ring(placement at, int paint, float radius_m, float tube_radius_m) {
    shape_surface(at, paint, RING_SIDES, TUBE_SIDES, ring_point, (float[]){radius_m, tube_radius_m});
}

static surface_point band_point(const void *context, float across, float along) {
    const outline_point *ends = context;
    return spin(ends[along > 0], ends[1].height_m - ends[0].height_m, ends[0].radius_m - ends[1].radius_m,
                across);
}

/* Bands share no vertices, which keeps the edges between them crisp. */
void shape_spun(placement at, int paint, const outline_point *outline, int point_count, int sides) {
    for (int i = 0; i + 1 < point_count; i++) shape_surface(at, paint, sides, 1, band_point, &outline[i]);
}

void shape_lathe(placement at, int paint, const outline_point *outline, int point_count) {
    shape_spun(at, paint, outline, point_count, LATHE_SIDES);
}

void shape_rod(placement at, int paint, vec3 from, vec3 to, float from_radius_m, float to_radius_m) {
    outline_point ends[] = {{from_radius_m, 0}, {to_radius_m, length(to - from)}};
    shape_spun(place_pointed(place_moved(at, from), to - from), paint, ends, 2, ROD_SIDES);
}

typedef struct {
    float turns_about, turns_through, tube_radius_m;
} knot;

static vec3 knot_ring(const knot *shape, float along) {
    return on_circle(fraction_of(along * shape->turns_about));
}

static vec3 knot_middle(const knot *shape, float along) {
    vec3 through = on_circle(fraction_of(along * shape->turns_through)) * 0.45F;
    return knot_ring(shape, along) * (1 + through[X]) + vec3(0, 0, through[Y]);
}

static surface_point knot_point(const void *context, float across, float along) {
    const knot *shape = context;
    along = fraction_of(along);
    vec3 middle = knot_middle(shape, along), way = on_circle(fraction_of(across));
    vec3 ahead = normalize(knot_middle(shape, along + 0.001F) - knot_middle(shape, along - 0.001F));
    vec3 side = normalize(cross(ahead, middle - knot_ring(shape, along)));
    vec3 normal = side * way[X] + cross(ahead, side) * way[Y];
    return (surface_point){middle + normal * shape->tube_radius_m, normal, pattern_hue(along)};
}

void shape_knot(placement at, int paint, int turns_about, int turns_through, float tube_radius_m) {
    shape_surface(at, paint, KNOT_SIDES, KNOT_STEPS, knot_point,
                  &(knot){(float)turns_about, (float)turns_through, tube_radius_m});
}

#include "render/shapes.h"

enum { LATHE_SIDES = 24, RING_SIDES = 64, TUBE_SIDES = 10 };

placement place_in(render_scene *scene) {
    return (placement){scene, {0, 0, 0}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
}

placement place_moved(placement at, vec3 offset) {
    at.origin = vec_add(at.origin, basis_to_world(&at.axes, offset));
    return at;
}

static void rotate_towards(vec3 *first, vec3 *second, float angle_rad) {
    vec3 before = *first;
    *first = vec_add_scaled(vec_scale(before, cosf(angle_rad)), *second, sinf(angle_rad));
    *second = vec_add_scaled(vec_scale(*second, cosf(angle_rad)), before, -sinf(angle_rad));
}

placement place_turned(placement at, float angle_rad) {
    rotate_towards(&at.axes.z, &at.axes.x, angle_rad);
    return at;
}

placement place_tilted(placement at, float angle_rad) {
    rotate_towards(&at.axes.y, &at.axes.z, angle_rad);
    return at;
}

static void add_vertex(placement at, scene_vertex local) {
    scene_add_vertex(at.scene, (scene_vertex){place_moved(at, local.position).origin,
                                              basis_to_world(&at.axes, vec_unit(local.normal))});
}

static void join_corners(render_scene *scene, int paint, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    scene_add_triangle(scene, (scene_triangle){{a, b, c}, (uint32_t)paint});
    scene_add_triangle(scene, (scene_triangle){{a, c, d}, (uint32_t)paint});
}

void shape_quad(placement at, int paint, const vec3 corners[4]) {
    uint32_t first = at.scene->vertex_count;
    vec3 normal = vec_cross(vec_sub(corners[2], corners[0]), vec_sub(corners[3], corners[1]));
    for (int i = 0; i < 4; i++) add_vertex(at, (scene_vertex){corners[i], normal});
    join_corners(at.scene, paint, first, first + 1, first + 2, first + 3);
}

void shape_prism(placement at, int paint, const vec3 face[4], vec3 extrusion) {
    shape_quad(at, paint, face);
    shape_quad(place_moved(at, extrusion), paint, face);
    for (int i = 0; i < 4; i++) {
        vec3 from = face[i], to = face[(i + 1) % 4];
        shape_quad(at, paint, (vec3[]){from, to, vec_add(to, extrusion), vec_add(from, extrusion)});
    }
}

void shape_box(placement at, int paint, vec3 low, vec3 high) {
    vec3 face[] = {low, {high.x, low.y, low.z}, {high.x, high.y, low.z}, {low.x, high.y, low.z}};
    shape_prism(at, paint, face, (vec3){0, 0, high.z - low.z});
}

void shape_surface(placement at, int paint, int columns, int rows, surface_function vertex_at,
                   const void *context) {
    uint32_t stride = (uint32_t)columns + 1;
    for (int row = 0; row <= rows; row++) {
        for (int column = 0; column <= columns; column++) {
            uint32_t corner = at.scene->vertex_count;
            add_vertex(at, vertex_at(context, (float)column / (float)columns, (float)row / (float)rows));
            if (row > 0 && column > 0)
                join_corners(at.scene, paint, corner, corner - 1, corner - stride - 1, corner - stride);
        }
    }
}

/* A whole turn gives exactly what no turn does, so that seams close. */
static scene_vertex spin(outline_point point, float outwards, float upwards, float turns) {
    vec3 way = vec_on_sphere(0, turns < 1 ? turns : 0);
    return (scene_vertex){{point.radius_m * way.x, point.height_m, point.radius_m * way.y},
                          {outwards * way.x, upwards, outwards * way.y}};
}

static scene_vertex sphere_vertex(const void *context, float across, float along) {
    float radius_m = *(const float *)context;
    float outwards = larger(0, sinf(PI_F * along)), upwards = -cosf(PI_F * along);
    return spin((outline_point){radius_m * outwards, radius_m * upwards}, outwards, upwards, across);
}

void shape_sphere(placement at, int paint, float radius_m, int sides) {
    shape_surface(at, paint, sides, sides / 2, sphere_vertex, &radius_m);
}

static scene_vertex ring_vertex(const void *context, float across, float along) {
    const float *radii_m = context;
    vec3 way = vec_on_sphere(0, along);
    return spin((outline_point){radii_m[0] + radii_m[1] * way.x, radii_m[1] * way.y}, way.x, way.y, across);
}

void shape_ring(placement at, int paint, float radius_m, float tube_radius_m) {
    shape_surface(at, paint, RING_SIDES, TUBE_SIDES, ring_vertex, (float[]){radius_m, tube_radius_m});
}

static scene_vertex band_vertex(const void *context, float across, float along) {
    const outline_point *ends = context;
    return spin(ends[along > 0], ends[1].height_m - ends[0].height_m, ends[0].radius_m - ends[1].radius_m,
                across);
}

/* Bands share no vertices, which keeps the edges between them crisp. */
void shape_lathe(placement at, int paint, const outline_point *outline, int point_count) {
    for (int i = 0; i + 1 < point_count; i++)
        shape_surface(at, paint, LATHE_SIDES, 1, band_vertex, &outline[i]);
}

/* Small scenes whose light is known, and the means to measure it on the CPU device. */
#ifndef PART_TESTS_RENDER_SET_H
#define PART_TESTS_RENDER_SET_H

#include "../unit/check.h"

#include "render/cpu/cpu.h"

#define assert_colour(actual, expected, tolerance)                                                           \
    do {                                                                                                     \
        vec3 measured = (actual), known = (expected);                                                        \
        if (!(largest(vec_abs(measured - known)) <= (tolerance)) || !vec_is_finite(measured))                \
            fail_msg("%s is (%g, %g, %g), not (%g, %g, %g)", #actual, measured[X], measured[Y], measured[Z], \
                     known[X], known[Y], known[Z]);                                                          \
    } while (0)

static inline affine placed(vec3 centre, float scale) {
    return (affine){{scale, 0, 0}, {0, scale, 0}, {0, 0, scale}, centre};
}

/* A square from -1 to 1 in x and y, of cells x cells quads, facing +z (side 1) or -z (side -1). */
static inline uint32_t add_square(render_scene *scene, uint32_t material, uint32_t cells, float side) {
    uint32_t mesh = scene_begin_mesh(scene);
    for (uint32_t row = 0; row <= cells; row++) {
        for (uint32_t column = 0; column <= cells; column++) {
            /* Uneven, so that triangles differ in area. */
            float u = squared((float)column / (float)cells), v = (float)row / (float)cells;
            uint32_t at =
                scene_add_vertex(scene, (scene_vertex){{2 * u - 1, 2 * v - 1, 0, u}, {0, 0, side, v}});
            if (row == 0 || column == 0) continue;
            scene_add_triangle(scene, (scene_triangle){{at, at - 1, at - cells - 2}, material});
            scene_add_triangle(scene, (scene_triangle){{at, at - cells - 2, at - cells - 1}, material});
        }
    }
    return mesh;
}

static inline void add_sheet(render_scene *scene, scene_material material, vec3 centre, float half_side,
                             float side) {
    uint32_t mesh = add_square(scene, scene_add_material(scene, material), 1, side);
    scene_add_object(scene, (scene_object){placed(centre, half_side), mesh, NO_INDEX});
}

/* A flat-shaded cube from -1 to 1, facing outwards (side 1) or inwards (side -1). */
static inline void add_cube(render_scene *scene, scene_material material, float side) {
    uint32_t mesh = add_square(scene, scene_add_material(scene, material), 1, side);
    for (int face = 0; face < 6; face++) {
        vec3 normal = {0};
        normal[face / 2] = face % 2 ? -1 : 1;
        basis axes = basis_around(normal);
        scene_add_object(scene, (scene_object){{axes.x, axes.y, axes.z, normal}, mesh, NO_INDEX});
    }
}

static inline scene_material matte(float albedo) {
    return (scene_material){.kind = MATERIAL_MATTE, .colour = all3(albedo)};
}

/* Parallel rays over a patch of this width. */
static inline camera_pose looking(vec3 eye, vec3 target, float width) {
    return (camera_pose){eye, target, {0, 1, 0}, .orthographic_size = width};
}

static inline void finish(render_scene *scene) {
    part_error error;
    if (!scene_finish(scene, &error)) fail_msg("%s", error.message);
}

/* Renders one tile of a finished scene. */
static inline void photograph(const render_scene *scene, camera_pose pose, uint32_t samples_per_pixel,
                              vec3 pixels[TILE_PIXELS]) {
    bounce_limits limits = scene->bounces;
    frame_data frame = {.width_px = TILE_SIDE_PX,
                        .height_px = TILE_SIDE_PX,
                        .samples_per_pixel = samples_per_pixel,
                        .key = 1,
                        .max_bounces = limits.total,
                        .max_diffuse = limits.diffuse,
                        .max_glossy = limits.glossy,
                        .max_specular = limits.specular,
                        .max_radiance = scene->max_radiance};
    camera_aim(&pose, &frame);
    render_device *device = cpu_open(scene, "cpu", 1, NULL);
    assert_non_null(device);
    render_image image = {TILE_SIDE_PX, TILE_SIDE_PX, pixels};
    tile_cost cost;
    assert_true(device->draw(device, &(tile_batch){&frame, &(uint32_t){0}, 1, &image, &cost}, NULL));
    device->close(device);
}

static inline vec3 mean_of(const vec3 pixels[TILE_PIXELS]) {
    vec3 sum = {0};
    for (uint32_t i = 0; i < TILE_PIXELS; i++) sum += pixels[i];
    return sum / (float)TILE_PIXELS;
}

/* Finishes the scene, measures the mean radiance in the view, and frees the scene. */
static inline vec3 measure(render_scene *scene, camera_pose pose, uint32_t samples_per_pixel) {
    vec3 pixels[TILE_PIXELS];
    finish(scene);
    photograph(scene, pose, samples_per_pixel, pixels);
    scene_free(scene);
    return mean_of(pixels);
}

#endif

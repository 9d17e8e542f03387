#include "render/scene/steps.h"

#include <stdlib.h>

enum { DEFAULT_BOUNCES = 8 };
static const float MIN_SUN_RADIUS_RAD = 1e-3F, MAX_SUN_RADIUS_RAD = 1.5F;

void scene_begin(render_scene *scene) {
    *scene = (render_scene){.up = {0, 1, 0},
                            .sky_axes = AFFINE_IDENTITY,
                            .bounces = {DEFAULT_BOUNCES, DEFAULT_BOUNCES, DEFAULT_BOUNCES, DEFAULT_BOUNCES},
                            .max_radiance = FAR_AWAY,
                            .tone = {.kind = TONE_SRGB, .scale = 1}};
    images_add_curve(scene, GAMMA_SRGB);
    /* These take the number NO_TEXTURE. */
    (void)SCENE_PUSH(scene, textures, (scene_texture){0});
    (void)SCENE_PUSH(scene, texture_means, all4(1));
}

void scene_free(render_scene *scene) {
#define FREE_ARRAY(type, name) free(scene->name.items);
    SCENE_ARRAYS(FREE_ARRAY)
    free(scene->meshes.items);
    free(scene->objects.items);
    free(scene->cameras.items);
    free(scene->texture_means.items);
    *scene = (render_scene){0};
}

bool scene_check(const render_scene *scene, part_error *error) {
    return scene_is_sound(scene) || FAIL(error, scene->fault.kind, "%s", scene->fault.message);
}

uint32_t scene_begin_mesh(render_scene *scene) {
    scene_mesh mesh = {BOUNDS_EMPTY, .first_vertex = scene->vertices.count,
                       .first_triangle = scene->triangles.count};
    return SCENE_PUSH(scene, meshes, mesh) ? scene->meshes.count - 1 : 0;
}

static scene_mesh *open_mesh(render_scene *scene) {
    return SCENE_REQUIRE(scene, scene->meshes.count > 0, "no mesh has been begun")
               ? &scene->meshes.items[scene->meshes.count - 1]
               : NULL;
}

static bool is_in_range(vec3 point) {
    return vec_is_finite(point) && largest(vec_abs(point)) <= SCENE_MAX_COORDINATE;
}

uint32_t scene_add_vertex(render_scene *scene, scene_vertex vertex) {
    scene_mesh *mesh = open_mesh(scene);
    if (!mesh) return 0;
    float size = length(vertex.normal), v = vertex.normal[W];
    vertex.normal = with_w(size > 0 && isfinite(size) ? vertex.normal / size : all3(0), v);
    bool added =
        SCENE_REQUIRE(scene, is_in_range(vertex.position),
                      "vertex %u is at (%g, %g, %g); coordinates must be finite and within %g",
                      mesh->vertex_count, vertex.position[X], vertex.position[Y], vertex.position[Z],
                      SCENE_MAX_COORDINATE) &&
        SCENE_REQUIRE(scene, is_in_range(vec3(vertex.position[W], v, 0)),
                      "vertex %u has texture coordinates (%g, %g); they must be finite and within %g",
                      mesh->vertex_count, vertex.position[W], v, SCENE_MAX_COORDINATE) &&
        SCENE_REQUIRE(scene, scene->vertices.count < SCENE_MAX_VERTICES, "over the limit of %d vertices",
                      SCENE_MAX_VERTICES) &&
        SCENE_PUSH(scene, vertices, vertex);
    return added ? mesh->vertex_count++ : 0;
}

void scene_colour_vertex(render_scene *scene, uint32_t colour) {
    while (scene->vertex_colours.count < scene->vertices.count)
        if (!SCENE_PUSH(scene, vertex_colours, UINT32_MAX)) return;
    if (scene->vertex_colours.count > 0)
        scene->vertex_colours.items[scene->vertex_colours.count - 1] = colour;
}

void scene_add_triangle(render_scene *scene, scene_triangle triangle) {
    scene_mesh *mesh = open_mesh(scene);
    if (!mesh) return;
    const scene_vertex *corners[3];
    for (int i = 0; i < 3; i++) {
        if (!SCENE_REQUIRE(scene, triangle.vertices[i] < mesh->vertex_count,
                           "a triangle's vertex index %u is out of range: the mesh has %u vertices",
                           triangle.vertices[i], mesh->vertex_count))
            return;
        triangle.vertices[i] += mesh->first_vertex;
        corners[i] = &scene->vertices.items[triangle.vertices[i]];
    }
    vec3 across =
        cross(corners[1]->position - corners[0]->position, corners[2]->position - corners[0]->position);
    if (largest(vec_abs(across)) == 0) return; /* nothing can hit it */
    if (dot(across, corners[0]->normal + corners[1]->normal + corners[2]->normal) < 0)
        triangle = (scene_triangle){{triangle.vertices[0], triangle.vertices[2], triangle.vertices[1]},
                                    triangle.material};
    if (!SCENE_REQUIRE(scene, scene->triangles.count < SCENE_MAX_TRIANGLES, "over the limit of %d triangles",
                       SCENE_MAX_TRIANGLES) ||
        !SCENE_PUSH(scene, triangles, triangle))
        return;
    mesh->triangle_count++;
    for (int i = 0; i < 3; i++) mesh->box = bounds_with(mesh->box, corners[i]->position);
}

vec3 scene_triangle_cross(const render_scene *scene, uint32_t triangle) {
    vec3 first = scene_corner(scene, triangle, 0);
    return cross(scene_corner(scene, triangle, 1) - first, scene_corner(scene, triangle, 2) - first);
}

void scene_add_object(render_scene *scene, scene_object object) {
    affine map = object.to_world;
    if (SCENE_REQUIRE(scene, object.mesh < scene->meshes.count, "an object's mesh does not exist") &&
        SCENE_REQUIRE(
            scene, is_in_range(map.x) && is_in_range(map.y) && is_in_range(map.z) && is_in_range(map.origin),
            "a transform's numbers must be finite and within %g", SCENE_MAX_COORDINATE) &&
        SCENE_REQUIRE(scene, scene->objects.count < SCENE_MAX_OBJECTS, "over the limit of %d objects",
                      SCENE_MAX_OBJECTS))
        (void)SCENE_PUSH(scene, objects, object);
}

void scene_add_lamp(render_scene *scene, scene_lamp lamp) {
    bool is_spot = lamp.cos_inner > -1;
    lamp.axis = is_spot ? normalize(lamp.axis) : all3(0);
    bool sound = is_in_range(lamp.position) &&
                 vec_is_finite(lamp.axis + lamp.intensity + lamp.cos_inner + lamp.cos_outer);
    lamp.intensity = vec_max(lamp.intensity, all3(0));
    if (SCENE_REQUIRE(scene, sound, "a light has no direction, or a number that is not finite") &&
        SCENE_REQUIRE(scene, scene->lamps.count < SCENE_MAX_LAMPS,
                      "over the limit of %d point and spot lights", SCENE_MAX_LAMPS) &&
        largest(lamp.intensity) > 0)
        (void)SCENE_PUSH(scene, lamps, lamp);
}

void scene_add_sun(render_scene *scene, scene_sun sun) {
    sun.direction = normalize(sun.direction);
    bool sound = vec_is_finite(sun.direction + sun.irradiance + sun.radius_rad);
    sun.irradiance = vec_max(sun.irradiance, all3(0));
    sun.radius_rad = smaller(larger(sun.radius_rad, MIN_SUN_RADIUS_RAD), MAX_SUN_RADIUS_RAD);
    if (SCENE_REQUIRE(scene, sound, "a distant light has no direction, or a number that is not finite") &&
        SCENE_REQUIRE(scene, scene->suns.count < SCENE_MAX_SUNS, "over the limit of %d distant lights",
                      SCENE_MAX_SUNS) &&
        largest(sun.irradiance) > 0)
        (void)SCENE_PUSH(scene, suns, sun);
}

void scene_add_camera(render_scene *scene, camera_pose pose) {
    if (SCENE_REQUIRE(scene, camera_is_valid(&pose),
                      "a camera needs finite numbers, a target apart from its position, a view angle between "
                      "0 and 180 degrees, and a far limit beyond its near one"))
        (void)SCENE_PUSH(scene, cameras, pose);
}

/* One ray against every triangle in turn. It places cameras before there is any device to ask. */
#include "render/scene/steps.h"

static bool passes_near(bounds box, vec3 origin, vec3 direction) {
    vec3 to_centre = bounds_centre(box) - origin;
    return length(to_centre - direction * larger(dot(to_centre, direction), 0)) <=
           1.001F * bounds_radius(box);
}

static float distance_to_triangle(const vec3 corners[3], vec3 origin, vec3 direction) {
    vec3 to_b = corners[1] - corners[0], to_c = corners[2] - corners[0], from_a = origin - corners[0];
    vec3 normal = cross(to_b, to_c), turned = cross(from_a, direction);
    float scale = -1 / dot(direction, normal), distance = dot(from_a, normal) * scale;
    float u = dot(to_c, turned) * scale, v = -dot(to_b, turned) * scale;
    /* A central ray often runs exactly along an edge. */
    return u >= -1e-5F && v >= -1e-5F && u + v <= 1 + 1e-5F && distance > 0 ? distance : INFINITY;
}

float scene_distance_along(const render_scene *scene, vec3 origin, vec3 unit_direction) {
    float nearest = INFINITY;
    for (size_t i = 0; i < scene->instances.count; i++) {
        const scene_instance *instance = &scene->instances.items[i];
        if (!passes_near(bounds_moved(scene->meshes.items[instance->mesh].box, instance->to_world), origin,
                         unit_direction))
            continue;
        for (uint32_t t = instance->first_triangle; t < instance->first_triangle + instance->triangle_count;
             t++) {
            vec3 corners[3];
            for (int corner = 0; corner < 3; corner++)
                corners[corner] = affine_point(instance->to_world, scene_corner(scene, t, corner));
            nearest = smaller(distance_to_triangle(corners, origin, unit_direction), nearest);
        }
    }
    return nearest;
}

float scene_distance_ahead(const render_scene *scene, const camera_pose *pose) {
    vec3 forward = normalize(pose->target - pose->eye);
    return pose->near_distance +
           scene_distance_along(scene, pose->eye + forward * pose->near_distance, forward);
}

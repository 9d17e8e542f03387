/* The point of a triangle that a ray has hit, or that was chosen on a light. */
#ifndef PART_RENDER_SHADING_SURFACE_H
#define PART_RENDER_SHADING_SURFACE_H

#include "render/shading/texture.h"

/* Rounding errors in a hit grow with `extent`, the triangle's size and distance from the origin on each axis.
 * Those along the normal count most, so that a vast level floor still takes close shadows. */
static inline float surface_gap(vec3 front, vec3 extent) {
    return 1.3e-6F * dot(vec_abs(front), extent) + 2e-7F * largest(extent);
}

STRUCT(surface_point) {
    vec3 position;
    vec3 front;         /* the triangle's unit normal */
    vec3 smooth_normal; /* of any length; zero for flat shading */
    float u, v;
    float area;
    float gap; /* how far off the surface a ray must start */
    uint instance, triangle, material;
    float second_weight, third_weight;
};

static inline surface_point surface_at(world_ref world, ray_hit hit) {
    surface_point point;
    point.instance = hit.instance;
    point.triangle = hit.triangle + ITEM(instances, hit.instance).first_triangle;
    point.second_weight = hit.u;
    point.third_weight = hit.v;
    scene_triangle corners = ITEM(triangles, point.triangle);
    scene_vertex a = ITEM(vertices, corners.vertices[0]), b = ITEM(vertices, corners.vertices[1]);
    scene_vertex c = ITEM(vertices, corners.vertices[2]);
    vec4 to_b = b.position - a.position, to_c = c.position - a.position;
    vec4 position = a.position + to_b * hit.u + to_c * hit.v;
    vec4 normal = a.normal + (b.normal - a.normal) * hit.u + (c.normal - a.normal) * hit.v;
    vec3 across = cross(xyz(to_b), xyz(to_c));
    vec3 extent = xyz(vec_abs(position) + vec_max(vec_abs(to_b), vec_abs(to_c)));
    point.position = xyz(position);
    point.smooth_normal = xyz(normal);
    point.u = position[W];
    point.v = normal[W];
    point.material = corners.material;
    if (hit.instance != 0U) {
        scene_instance placed = ITEM(instances, hit.instance);
        point.position = affine_point(placed.to_world, point.position);
        point.smooth_normal = affine_direction(placed.normal_to_world, point.smooth_normal);
        across = affine_direction(placed.normal_to_world, across);
        extent = xyz(vec_abs(placed.to_world.x) * extent[X] + vec_abs(placed.to_world.y) * extent[Y] +
                     vec_abs(placed.to_world.z) * extent[Z] + vec_abs(placed.to_world.origin));
        extent = all3(largest(extent)); /* a turn mixes the axes' errors */
        if (placed.material != NO_INDEX) point.material = placed.material;
    }
    float twice_area = larger(length(across), 1e-30F);
    point.front = across / twice_area;
    point.area = 0.5F * twice_area;
    point.gap = surface_gap(point.front, extent);
    return point;
}

/* Of the front, and of unit length. */
static inline vec3 surface_normal(surface_point point) {
    float size = dot(point.smooth_normal, point.smooth_normal);
    return size > 1e-30F ? point.smooth_normal / sqrtf(size) : point.front;
}

/* Just off the surface, on the side that `direction` leaves by. */
static inline vec3 surface_exit(surface_point point, vec3 direction) {
    return point.position + point.front * (point.gap * sign_of(dot(direction, point.front)));
}

static inline vec4 surface_vertex_colour(world_ref world, surface_point point) {
    scene_triangle corners = ITEM(triangles, point.triangle);
    vec4 a = decode_bytes(world, ITEM(vertex_colours, corners.vertices[0]), 0U);
    vec4 b = decode_bytes(world, ITEM(vertex_colours, corners.vertices[1]), 0U);
    vec4 c = decode_bytes(world, ITEM(vertex_colours, corners.vertices[2]), 0U);
    return a + (b - a) * point.second_weight + (c - a) * point.third_weight;
}

/* Tilts a unit normal of the front by the material's normal map. The tangents are the triangle's own. */
static inline vec3 surface_mapped_normal(world_ref world, surface_point point, uint material, vec3 normal) {
    scene_triangle corners = ITEM(triangles, point.triangle);
    scene_vertex a = ITEM(vertices, corners.vertices[0]), b = ITEM(vertices, corners.vertices[1]);
    scene_vertex c = ITEM(vertices, corners.vertices[2]);
    uint index = ITEM(materials, material).normal_texture;
    vec3 to_u = xyz(ITEM(textures, index).to_u), to_v = xyz(ITEM(textures, index).to_v);
    vec3 uv_to_b = vec3(b.position[W] - a.position[W], b.normal[W] - a.normal[W], 0.0F);
    vec3 uv_to_c = vec3(c.position[W] - a.position[W], c.normal[W] - a.normal[W], 0.0F);
    affine to_world = ITEM(instances, point.instance).to_world;
    vec3 to_b = affine_direction(to_world, xyz(b.position - a.position));
    vec3 to_c = affine_direction(to_world, xyz(c.position - a.position));
    float side = sign_of(dot(to_u, uv_to_b) * dot(to_v, uv_to_c) - dot(to_u, uv_to_c) * dot(to_v, uv_to_b));
    vec3 along_u = (to_b * dot(to_v, uv_to_c) - to_c * dot(to_v, uv_to_b)) * side;
    vec3 along_v = (to_c * dot(to_u, uv_to_b) - to_b * dot(to_u, uv_to_c)) * side;
    along_u -= normal * dot(along_u, normal);
    if (!(dot(along_u, along_u) > 1e-36F)) return normal;
    vec3 right = normalize(along_u), up = cross(normal, right);
    bool flips = (ITEM(materials, material).flags & FLIPS_NORMAL_Y) != 0U;
    if ((dot(up, along_v) > 0.0F) != flips) up = -up;
    vec4 tilt = texture_read(world, index, point.u, point.v) * 2.0F - 1.0F;
    return normalize((right * tilt[X] + up * tilt[Y]) * ITEM(materials, material).normal_scale +
                     normal * larger(tilt[Z], 0.01F));
}

/* The radiance that leaves towards `to_viewer`. */
static inline vec3 surface_emission(world_ref world, surface_point point, vec3 to_viewer) {
    if (dot(to_viewer, point.front) <= 0.0F &&
        (ITEM(materials, point.material).flags & EMITS_BOTH_SIDES) == 0U)
        return all3(0.0F);
    return textured_colour(world, ITEM(materials, point.material).emission,
                           ITEM(materials, point.material).emission_texture, point.u, point.v);
}

#endif

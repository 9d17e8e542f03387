/* Choosing a light for a point, and a direction towards it. Emitters and lamps are chosen through a tree, by
 * what each branch could give to that point (after Conty Estevez and Kulla, 2018). */
#ifndef PART_RENDER_SHADING_LIGHTS_H
#define PART_RENDER_SHADING_LIGHTS_H

#include "render/shading/environment.h"
#include "render/shading/material.h"

#define MIN_CHANCE_TO_REUSE 1e-3F

/* Where light is wanted. A zero normal takes it from all sides. */
STRUCT(light_receiver) { vec3 position, normal; };

/* Running sums of the four children's importance. Each cosine is a bound, so only a child that can give
 * nothing gets 0. */
static inline vec4 light_node_sums(world_ref world, uint index, light_receiver receiver) {
    light_node node = ITEM(light_nodes, index);
    vec4 x = node.x - receiver.position[X], y = node.y - receiver.position[Y],
         z = node.z - receiver.position[Z];
    vec4 distance_squared = vec_max(x * x + y * y + z * z, all4(1e-18F)),
         nearness = 1.0F / vec_sqrt(distance_squared);
    vec4 arriving =
        (x * receiver.normal[X] + y * receiver.normal[Y] + z * receiver.normal[Z] + node.radius) * nearness +
        (dot(receiver.normal, receiver.normal) > 0.0F ? 0.0F : 1.0F);
    vec4 leaving =
        (node.radius - x * node.axis_x - y * node.axis_y - z * node.axis_z) * nearness + node.spread;
    vec4 importance = node.power / vec_max(distance_squared, node.radius * node.radius) *
                      vec_min(vec_max(arriving, all4(0.0F)), all4(1.0F)) *
                      vec_min(vec_max(leaving, all4(0.0F)), all4(1.0F));
    float two = importance[X] + importance[Y], three = two + importance[Z];
    return vec4(importance[X], two, three, three + importance[W]);
}

STRUCT(light_choice) {
    uint light;
    float chance; /* 0 if no light can reach the receiver */
    float spare;
};

static inline light_choice light_tree_choose(world_ref world, light_receiver receiver, float fraction) {
    light_choice chosen = {0U, SCENE(tree_chance), fraction};
    if (SCENE(has_one_panel) != 0U) {
        chosen.light = to_uint(fraction >= 0.5F);
        chosen.chance *= 0.5F;
        chosen.spare = 2.0F * fraction - to_float(chosen.light);
        return chosen;
    }
    while (chosen.light < LIGHT_LEAF) {
        vec4 sums = light_node_sums(world, chosen.light, receiver);
        float level = chosen.spare * sums[W];
        if (!(level < sums[W])) {
            chosen.chance = 0.0F;
            break;
        }
        uint child = to_uint(level >= sums[X]) + to_uint(level >= sums[Y]) + to_uint(level >= sums[Z]);
        float low = vec4(0.0F, sums[X], sums[Y], sums[Z])[child];
        chosen.chance *= (sums[child] - low) / sums[W];
        chosen.spare = reuse(level, low, sums[child]);
        chosen.light = ITEM(light_nodes, chosen.light).children[child];
    }
    chosen.light &= ~LIGHT_LEAF;
    return chosen;
}

static inline float light_tree_chance(world_ref world, light_receiver receiver, uint light) {
    float chance = SCENE(tree_chance);
    if (SCENE(has_one_panel) != 0U) return 0.5F * chance;
    for (uint node = 0U, trail = ITEM(lights, light).trail; node < LIGHT_LEAF; trail >>= 2U) {
        vec4 sums = light_node_sums(world, node, receiver);
        uint child = trail & 3U;
        chance *= (sums[child] - vec4(0.0F, sums[X], sums[Y], sums[Z])[child]) / larger(sums[W], 1e-36F);
        node = ITEM(light_nodes, node).children[child];
    }
    return chance;
}

/* False only if the ray can find no light at all: there is no sky, and it passes the tree's first bounds by.
 */
static inline bool light_may_lie_along(world_ref world, vec3 origin, vec3 direction) {
    if (largest(xyz(SCENE(sky_gain))) > 0.0F || SCENE(sun_count) > 0U || SCENE(tree_chance) == 0.0F)
        return true;
    light_node root = ITEM(light_nodes, 0U);
    vec4 x = root.x - origin[X], y = root.y - origin[Y], z = root.z - origin[Z];
    vec4 ahead = vec_max(x * direction[X] + y * direction[Y] + z * direction[Z], all4(0.0F));
    vec4 clearance = (x * x + y * y + z * z) * 0.9999F - ahead * ahead - root.radius * root.radius;
    return smaller(smaller(clearance[X], clearance[Y]), smaller(clearance[Z], clearance[W])) < 0.0F;
}

static inline uint area_sums_start(world_ref world, uint instance) {
    return ITEM(instances, instance).first_triangle - SCENE(first_instanced_triangle);
}

/* The chance that an emitting instance picks this one of its triangles. */
static inline float instance_triangle_chance(world_ref world, uint instance, uint triangle) {
    uint at = area_sums_start(world, instance) + triangle;
    return ITEM(area_sums, at) - (triangle > 0U ? ITEM(area_sums, at - 1U) : 0.0F);
}

static inline uint instance_triangle_choose(world_ref world, uint instance, float fraction) {
    uint start = area_sums_start(world, instance), triangle = 0U;
    for (uint count = ITEM(instances, instance).triangle_count; count > 1U; count -= count >> 1U)
        triangle += ITEM(area_sums, start + triangle + (count >> 1U) - 1U) <= fraction ? count >> 1U : 0U;
    return triangle;
}

/* The density with which light_choose would have picked a point that a ray has hit. */
static inline float emitter_density(world_ref world, light_receiver receiver, ray_hit hit,
                                    surface_point point, vec3 direction) {
    uint light = hit.instance == 0U ? hit.triangle : ITEM(instances, hit.instance).light;
    if (hit.instance == 0U ? light >= SCENE(triangle_light_count) : light == NO_INDEX) return 0.0F;
    float chance = light_tree_chance(world, receiver, light);
    if (hit.instance != 0U) chance *= instance_triangle_chance(world, hit.instance, hit.triangle);
    vec3 way = point.position - receiver.position;
    return chance * dot(way, way) / larger(point.area * fabsf(dot(direction, point.front)), 1e-30F);
}

static inline light_sample lamp_sample(scene_lamp lamp, vec3 from, float chance) {
    vec3 way = xyz(lamp.position) - from, direction = normalize(way);
    float cosine = -dot(direction, xyz(lamp.axis));
    float inside = lamp.cos_inner <= -1.0F
                       ? 1.0F
                       : saturate((cosine - lamp.cos_outer) / larger(lamp.cos_inner - lamp.cos_outer, 1e-6F));
    light_sample light = {direction, xyz(lamp.intensity) * (inside * inside), xyz(lamp.position),
                          chance * dot(way, way), FROM_LAMP};
    return light;
}

/* Folds the square onto a triangle without tearing it (Heitz, 2019): take this from both numbers. */
static inline float triangle_fold(float u, float v) { return 0.5F * smaller(u, v); }

static inline light_sample plain_sample(scene_light source, float chance, vec3 from, float u, float v) {
    vec3 spot = xyz(source.corner + source.to_second * (u - triangle_fold(u, v)) +
                    source.to_third * (v - triangle_fold(u, v)));
    vec3 way = spot - from;
    float span = length(way), facing = -dot(way, xyz(source.across));
    light_sample light = {way / span, xyz(source.radiance), spot + xyz(source.lift),
                          chance * span * span * span / facing, FROM_SURFACE};
    return light;
}

static inline light_sample emitter_sample(world_ref world, scene_light source, light_choice chosen, vec3 from,
                                          float u, float v) {
    ray_hit spot = {0.0F, u - triangle_fold(u, v), v - triangle_fold(u, v), 0U, source.index};
    if (source.kind == LIGHT_INSTANCE) {
        spot.instance = source.index;
        spot.triangle = instance_triangle_choose(world, source.index, chosen.spare);
        chosen.chance *= instance_triangle_chance(world, source.index, spot.triangle);
    }
    surface_point point = surface_at(world, spot);
    vec3 way = point.position - from, direction = normalize(way);
    float seen_area = point.area * fabsf(dot(direction, point.front));
    light_sample light = {direction,
                          surface_emission(world, point, -direction) *
                              material_opacity(world, point, point.material),
                          surface_exit(point, -direction),
                          seen_area > 0.0F ? chosen.chance * dot(way, way) / seen_area : 0.0F, FROM_SURFACE};
    return light;
}

/* `u` chooses the light and then serves again, which keeps a pixel's samples even over all lights together.
 * Where a deep tree leaves too few of its bits, `spare` takes over; it also picks an instance's triangle. */
static inline light_sample light_choose(world_ref world, light_receiver receiver, float u, float v,
                                        float spare) {
    light_sample none = {all3(0.0F), all3(0.0F), all3(0.0F), 0.0F, FROM_SURFACE};
    if (u < SCENE(tree_chance)) {
        light_choice chosen = light_tree_choose(world, receiver, reuse(u, 0.0F, SCENE(tree_chance)));
        if (chosen.chance == 0.0F) return none;
        scene_light source = ITEM(lights, chosen.light);
        if (source.kind == LIGHT_LAMP)
            return lamp_sample(ITEM(lamps, source.index), receiver.position, chosen.chance);
        u = chosen.chance > MIN_CHANCE_TO_REUSE ? chosen.spare
                                                : hash_fraction(to_uint(to_int(spare * 16777216.0F)));
        if (source.kind == LIGHT_PLAIN) return plain_sample(source, chosen.chance, receiver.position, u, v);
        chosen.spare = spare;
        return emitter_sample(world, source, chosen, receiver.position, u, v);
    }
    float low = SCENE(tree_chance);
    for (uint index = 0U; index < SCENE(sun_count); index++) {
        float high = low + ITEM(suns, index).chance;
        if (u < high) return sun_sample(ITEM(suns, index), reuse(u, low, high), v);
        low = high;
    }
    return SCENE(sky_chance) > 0.0F ? sky_sample(world, reuse(u, low, 1.0F), v) : none;
}

#endif

/* Light from infinitely far away: the sky's map, and suns.
 *
 * The map is sampled over a grid of sky_columns by sky_rows cells, both powers of two. sky_sums holds running
 * sums from 0 to 1: first sky_rows + 1 that choose a row, then for each row sky_columns + 1 that choose a
 * cell. */
#ifndef PART_RENDER_SHADING_ENVIRONMENT_H
#define PART_RENDER_SHADING_ENVIRONMENT_H

#include "render/shading/sampler.h"
#include "render/shading/texture.h"

#define FROM_SKY 0U
#define FROM_SUN 1U
#define FROM_SURFACE 2U
#define FROM_LAMP 3U /* which no bounce can hit */

STRUCT(light_sample) {
    vec3 direction;
    vec3 radiance; /* but see light_radiance */
    vec3 end;      /* of the shadow ray; for the sky, the place on its map */
    float
        density; /* for each steradian, the choice of the light included; not above 0 if there is no sample */
    uint source;
};

/* atan2 of two pairs at once, in turns from 0 to 1; X and Y hold the results. Good to 1e-6 of a turn. */
static inline vec4 turns_of(vec4 y, vec4 x) {
    vec4 low = vec_min(vec_abs(x), vec_abs(y)), high = vec_max(vec_max(vec_abs(x), vec_abs(y)), all4(1e-30F));
    vec4 ratio = low / high, s = ratio * ratio;
    vec4 turns =
        ratio *
        (0.15915132F +
         s * (-0.05293867F + s * (0.03080340F + s * (-0.01853086F + s * (0.00838004F - s * 0.00186549F)))));
    turns = choose_below(vec_abs(x), vec_abs(y), 0.25F - turns, turns);
    turns = choose_below(x, all4(0.0F), 0.5F - turns, turns);
    return choose_below(y, all4(0.0F), 1.0F - turns, turns);
}

static inline basis sky_basis(world_ref world) {
    basis axes = {xyz(SCENE(sky_axes).x), xyz(SCENE(sky_axes).y), xyz(SCENE(sky_axes).z)};
    return axes;
}

static inline float sky_sum_step(world_ref world, uint at) {
    return ITEM(sky_sums, at + 1U) - ITEM(sky_sums, at);
}
static inline uint sky_row_start(world_ref world, uint row) {
    return SCENE(sky_rows) + 1U + row * (SCENE(sky_columns) + 1U);
}

static inline float sky_density(world_ref world, uint column, uint row, float sine) {
    float chance = sky_sum_step(world, row) * sky_sum_step(world, sky_row_start(world, row) + column);
    return SCENE(sky_chance) * chance * to_float(SCENE(sky_columns) * SCENE(sky_rows)) /
           (2.0F * PI_F * PI_F * larger(sine, 1e-6F));
}

/* Where a direction is on the map: u, v, and the sine of its angle from the pole. Finding a place is apart
 * from reading it so that the CPU can fetch the texels meanwhile. */
static inline vec3 sky_place(world_ref world, vec3 direction) {
    if (SCENE(sky_texture) == NO_TEXTURE) return all3(0.0F);
    vec3 local = basis_to_local(sky_basis(world), direction);
    float sine = sqrtf(squared(local[X]) + squared(local[Y]));
    vec4 turns = turns_of(vec4(local[Y], sine, 0.0F, 0.0F), vec4(local[X], local[Z], 1.0F, 1.0F));
    return vec3(smaller(turns[X], BELOW_ONE), smaller(2.0F * turns[Y], BELOW_ONE), sine);
}

static inline vec3 sky_radiance(world_ref world, vec3 place) {
    return textured_colour(world, SCENE(sky_gain), SCENE(sky_texture), place[X], place[Y]);
}

/* With which sky_sample picks that place. */
static inline float sky_density_at(world_ref world, vec3 place) {
    if (SCENE(sky_chance) == 0.0F) return 0.0F;
    return sky_density(world, to_uint(to_int(place[X] * to_float(SCENE(sky_columns)))),
                       to_uint(to_int(place[Y] * to_float(SCENE(sky_rows)))), place[Z]);
}

static inline uint sky_search(world_ref world, uint first, uint count, float fraction) {
    uint at = first;
    for (uint stride = count >> 1U; stride > 0U; stride >>= 1U)
        at += ITEM(sky_sums, at + stride) <= fraction ? stride : 0U;
    return at;
}

static inline light_sample sky_sample(world_ref world, float u, float v) {
    uint row = sky_search(world, 0U, SCENE(sky_rows), v), start = sky_row_start(world, row);
    uint at = sky_search(world, start, SCENE(sky_columns), u);
    u = (to_float(at - start) + reuse(u, ITEM(sky_sums, at), ITEM(sky_sums, at + 1U))) /
        to_float(SCENE(sky_columns));
    v = (to_float(row) + reuse(v, ITEM(sky_sums, row), ITEM(sky_sums, row + 1U))) / to_float(SCENE(sky_rows));
    vec3 down = on_circle(0.5F * v), local = on_circle(u) * down[Y] + vec3(0.0F, 0.0F, down[X]);
    light_sample light = {basis_to_world(sky_basis(world), local), all3(0.0F), vec3(u, v, 0.0F),
                          sky_density(world, at - start, row, down[Y]), FROM_SKY};
    return light;
}

static inline vec3 light_radiance(world_ref world, light_sample light) {
    return light.source == FROM_SKY ? sky_radiance(world, light.end) : light.radiance;
}

/* Close to one minus the cosine of its radius, without the cancellation. */
static inline float sun_cap_height(scene_sun sun) {
    float s = sun.radius_rad * sun.radius_rad;
    return s * (0.5F - s * (1.0F / 24.0F));
}

static inline float sun_steradians(scene_sun sun) { return 2.0F * PI_F * sun_cap_height(sun); }

/* It gives its irradiance to a surface that faces it, however wide it is. */
static inline vec3 sun_radiance(scene_sun sun) {
    return xyz(sun.irradiance) / (sun_steradians(sun) * (1.0F - 0.5F * sun_cap_height(sun)));
}

static inline bool sun_covers(scene_sun sun, vec3 direction) {
    vec3 chord = direction - xyz(sun.direction);
    return dot(chord, chord) <= 2.0F * sun_cap_height(sun);
}

static inline light_sample sun_sample(scene_sun sun, float u, float v) {
    float drop = u * sun_cap_height(sun);
    vec3 local = on_circle(v) * sqrtf(drop * (2.0F - drop)) + vec3(0.0F, 0.0F, 1.0F - drop);
    light_sample light = {basis_to_world(basis_around(xyz(sun.direction)), local), sun_radiance(sun),
                          all3(0.0F), sun.chance / sun_steradians(sun), FROM_SUN};
    return light;
}

#endif

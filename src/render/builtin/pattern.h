/* Randomness, noise, and textures that are computed. */
#ifndef PART_RENDER_BUILTIN_PATTERN_H
#define PART_RENDER_BUILTIN_PATTERN_H

#include "base/random.h"
#include "render/scene/scene.h"

/* C leaves the order of a call's arguments open, so draw at most once in each statement. */
static inline float between(random_stream *random, float low, float high) {
    return mix(low, high, (float)random_uniform(random));
}

static inline int one_of(random_stream *random, int first, int count) {
    return first + (int)(random_bits(random) % (uint64_t)count);
}

static inline vec3 any_direction(random_stream *random) {
    float z = between(random, -1, 1);
    return on_sphere(z, between(random, 0, 1));
}

/* At right angles to y, and 0 to 1 turns from x towards z. */
static inline vec3 level_direction(float turns) {
    vec3 way = on_circle(turns);
    return vec3(way[X], 0, way[Y]);
}

/* From 0 to 1, unrelated from one cell to the next. */
float pattern_cell(int column, int row);
/* Smooth, from 0 to 1, with features about one unit wide and finer ones for each further octave. */
float pattern_noise(float x, float y, int octaves);

/* Likewise in space, and so without a seam on a ball. */
float pattern_solid_noise(vec3 point, int octaves);

static inline float fraction_of(float value) { return value - floorf(value); }

/* A strong colour, 0 to 1 turns from red through green and blue. */
vec3 pattern_hue(float turns);

/* A linear colour as opaque sRGB bytes, red lowest. */
uint32_t pattern_bytes(vec3 colour);

/* Linear RGBA for texture coordinates from 0 to 1. */
typedef vec4 pattern_function(const void *context, float u, float v);

/* Square textures of bytes that repeat every `period` of a surface's coordinates; they pass no context.
 * The first holds sRGB colours, and an alpha that is read where a number is wanted. */
uint32_t pattern_colours(render_scene *scene, int side_px, float period, pattern_function *texel_at);
/* A normal map. The function's X is a height, as a fraction of the period. */
uint32_t pattern_normals(render_scene *scene, int side_px, float period, pattern_function *height_at);

/* A texture of floats, which may exceed 1. */
uint32_t pattern_floats(render_scene *scene, int width_px, int height_px, pattern_function *texel_at,
                        const void *context);

#endif

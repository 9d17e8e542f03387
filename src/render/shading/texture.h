/* Filtering is done here rather than by a GPU's samplers, so that every device reads the same values. */
#ifndef PART_RENDER_SHADING_TEXTURE_H
#define PART_RENDER_SHADING_TEXTURE_H

#include "render/shading/geometry.h"

static inline vec4 decode_bytes(world_ref world, uint bytes, uint curve) {
    return vec4(ITEM(curve_points, curve + (bytes & 255U)), ITEM(curve_points, curve + (bytes >> 8U & 255U)),
                ITEM(curve_points, curve + (bytes >> 16U & 255U)), to_float(bytes >> 24U) * (1.0F / 255.0F));
}

/* Shifted into a float's place, the bits lack only the bias of its exponent. */
#define FLOAT_TEXEL_SCALE 79228162514264337593543950336.0F

static inline vec4 decode_floats(float_texel texel) {
    return bits_to_floats(spread_halves(texel.red_green, texel.blue_alpha) << 13U) * FLOAT_TEXEL_SCALE;
}

/* The two texels on either side of a position, and the weight of the second. */
STRUCT(texel_pair) {
    uint first, second;
    float weight;
};

static inline texel_pair texels_around(float position, uint count, uint wrap) {
    if (wrap == WRAP_REPEAT) position -= floorf(position);
    if (wrap == WRAP_MIRROR) position = fabsf(position - 2.0F * floorf(0.5F * position + 0.5F));
    float shifted = saturate(position) * to_float(count) + 0.5F;
    uint after = to_uint(to_int(shifted));
    texel_pair pair = {after - 1U, after, shifted - to_float(after)};
    if (after == 0U) pair.first = wrap == WRAP_REPEAT ? count - 1U : 0U;
    if (after == count) pair.second = wrap == WRAP_REPEAT ? 0U : count - 1U;
    return pair;
}

static inline vec4 texture_read(world_ref world, uint index, float u, float v) {
    scene_texture map = ITEM(textures, index);
    texel_pair columns =
        texels_around(map.to_u[X] * u + map.to_u[Y] * v + map.to_u[Z], map.width, map.wrap_u);
    texel_pair rows = texels_around(map.to_v[X] * u + map.to_v[Y] * v + map.to_v[Z], map.height, map.wrap_v);
    uint upper = map.first_texel + rows.first * map.width, lower = map.first_texel + rows.second * map.width;
    vec4 a, b, c, d;
    if (map.format == TEXELS_FLOATS) {
        a = decode_floats(ITEM(float_texels, upper + columns.first));
        b = decode_floats(ITEM(float_texels, upper + columns.second));
        c = decode_floats(ITEM(float_texels, lower + columns.first));
        d = decode_floats(ITEM(float_texels, lower + columns.second));
    } else {
        a = decode_bytes(world, ITEM(byte_texels, upper + columns.first), map.first_curve_point);
        b = decode_bytes(world, ITEM(byte_texels, upper + columns.second), map.first_curve_point);
        c = decode_bytes(world, ITEM(byte_texels, lower + columns.first), map.first_curve_point);
        d = decode_bytes(world, ITEM(byte_texels, lower + columns.second), map.first_curve_point);
    }
    return vec_mix(vec_mix(a, b, columns.weight), vec_mix(c, d, columns.weight), rows.weight);
}

static inline vec3 textured_colour(world_ref world, vec4 factor, uint index, float u, float v) {
    return xyz(index == NO_TEXTURE ? factor : factor * texture_read(world, index, u, v));
}

/* From 0 to 1. */
static inline float textured_fraction(world_ref world, float factor, uint index, float u, float v) {
    if (index == NO_TEXTURE) return factor;
    return saturate(factor * texture_read(world, index, u, v)[ITEM(textures, index).channel]);
}

#endif

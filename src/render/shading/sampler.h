/* The random numbers of a path. They depend only on the pixel, the frame's key and the sample's index.
 *
 * Each pair is a point of the two-dimensional Sobol sequence under its own Owen scramble and its own shuffle
 * of the index (Burley, 2020), so a pixel's samples cover every pair evenly while pairs stay unrelated. */
#ifndef PART_RENDER_SHADING_SAMPLER_H
#define PART_RENDER_SHADING_SAMPLER_H

#include "render/shading/geometry.h"

/* Four pairs, side by side; all in [0, 1). */
STRUCT(sample_set) { vec4 u, v; };

static inline uint hash(uint bits) {
    bits = (bits ^ bits >> 16U) * 0x21f0aaadU;
    bits = (bits ^ bits >> 15U) * 0x735a2d97U;
    return bits ^ bits >> 15U;
}

static inline float hash_fraction(uint bits) { return to_float(hash(bits) >> 8U) * (1.0F / 16777216.0F); }

/* An Owen scramble of digits stored lowest bit first: sums and products carry only upwards, so each digit is
 * flipped by a hash of those before it. */
static inline uvec4 scramble(uvec4 digits, uvec4 key) {
    digits ^= digits * 0x9e3779b6U;
    digits = (digits + key) * (key >> 15U | 1U);
    digits ^= digits * 0x7f4a7c16U;
    return digits ^ digits * 0xbf58476eU;
}

/* The second dimension's matrix is Pascal's triangle modulo 2, which factors into five steps. */
static inline uvec4 second_dimension(uvec4 index) {
    index ^= index >> 1U & 0x55555555U;
    index ^= index >> 2U & 0x33333333U;
    index ^= index >> 4U & 0x0f0f0f0fU;
    index ^= index >> 8U & 0x00ff00ffU;
    return index ^ index >> 16U;
}

static inline vec4 to_fractions(uvec4 digits) {
    return to_vec4(reverse_bits(digits) >> 8U) * (1.0F / 16777216.0F);
}

static inline uvec4 derive_keys(uint key, uvec4 odd_factors) {
    return odd_factors * key ^ odd_factors * key >> 16U;
}

/* A sample's index as sampler_draw takes it. */
static inline uint sampler_digits(uint sample_index) {
    return reverse_bits(uvec4(sample_index, 0U, 0U, 0U))[X];
}

/* `key` is a hash that differs for each pixel and each stage of its paths. */
static inline sample_set sampler_draw(uint key, uint digits) {
    uvec4 shuffle_keys = derive_keys(key, uvec4(0x9e3779b1U, 0x85ebca6bU, 0xc2b2ae35U, 0x27d4eb2fU));
    uvec4 u_keys = derive_keys(key, uvec4(0x165667b1U, 0xd3a2646dU, 0xfd7046c5U, 0xb55a4f09U));
    uvec4 v_keys = derive_keys(key, uvec4(0x7feb352dU, 0x846ca68bU, 0x2c1b3c6dU, 0x297a2d39U));
    uvec4 index = reverse_bits(scramble(uvec4(digits, digits, digits, digits), shuffle_keys));
    sample_set drawn = {to_fractions(scramble(index, u_keys)),
                        to_fractions(scramble(second_dimension(index), v_keys))};
    return drawn;
}

/* A number that chose the interval from `low` to `high` is even within it, and so can choose again. */
static inline float reuse(float fraction, float low, float high) {
    return smaller((fraction - low) / (high - low), BELOW_ONE);
}

#endif

#include "render/sampler.h"

static uint32_t reverse_bits(uint32_t bits) {
    bits = __builtin_bswap32(bits);
    bits = (bits & 0x0f0f0f0fU) << 4 | (bits >> 4 & 0x0f0f0f0fU);
    bits = (bits & 0x33333333U) << 2 | (bits >> 2 & 0x33333333U);
    return (bits & 0x55555555U) << 1 | (bits >> 1 & 0x55555555U);
}

/* An Owen scramble of digits stored lowest bit first: sums and products carry only upwards, so each
 * digit is flipped by a hash of those before it. */
static uint32_t scramble(uint32_t digits, uint32_t key) {
    digits ^= digits * 0x9e3779b6U;
    digits = (digits + key) * (key >> 15 | 1);
    digits ^= digits * 0x7f4a7c16U;
    return digits ^ digits * 0xbf58476eU;
}

/* The second dimension's matrix is Pascal's triangle modulo 2, which factors into five steps. */
static uint32_t second_dimension(uint32_t index) {
    index ^= index >> 1 & 0x55555555U;
    index ^= index >> 2 & 0x33333333U;
    index ^= index >> 4 & 0x0f0f0f0fU;
    index ^= index >> 8 & 0x00ff00ffU;
    return index ^ index >> 16;
}

static float to_fraction(uint32_t digits) { return (float)(reverse_bits(digits) >> 8) * 0x1p-24F; }

sample_pair sampler_draw(path_sampler *sampler) {
    uint32_t shuffle_key = (uint32_t)random_bits(&sampler->scrambles);
    uint64_t keys = random_bits(&sampler->scrambles);
    uint32_t index = reverse_bits(scramble(reverse_bits(sampler->index), shuffle_key));
    return (sample_pair){to_fraction(scramble(index, (uint32_t)keys)),
                         to_fraction(scramble(second_dimension(index), (uint32_t)(keys >> 32)))};
}

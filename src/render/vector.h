/* GLSL's vectors for C. Each is one SIMD register, with the usual operators: `a * b + c * 0.5F`, `a[X]`.
 * The fourth lane of a vec3 means nothing. shading/vector.glsl gives GLSL the same names. */
#ifndef PART_RENDER_VECTOR_H
#define PART_RENDER_VECTOR_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

typedef uint32_t uint;
typedef float vec4 __attribute__((vector_size(16)));
typedef int32_t ivec4 __attribute__((vector_size(16)));
typedef uint32_t uvec4 __attribute__((vector_size(16)));
typedef vec4 vec3;
enum { X, Y, Z, W };

#define vec3(x, y, z) ((vec3){x, y, z, 0})
#define vec4(x, y, z, w) ((vec4){x, y, z, w})
#define uvec4(x, y, z, w) ((uvec4){x, y, z, w})
#define to_float(value) ((float)(value))
#define to_int(value) ((int)(value))
#define to_uint(value) ((uint)(value))

static inline vec4 all4(float value) { return vec4(value, value, value, value); }
static inline vec3 all3(float value) { return all4(value); }
static inline vec3 xyz(vec4 a) { return a; }

static inline vec4 with_w(vec3 a, float w) {
    a[W] = w;
    return a;
}

/* For values below 2^31. */
static inline vec4 to_vec4(uvec4 a) { return __builtin_convertvector((ivec4)a, vec4); }

static inline vec4 bits_to_floats(uvec4 bits) { return (vec4)bits; }

/* The low and high halves of two words. */
static inline uvec4 spread_halves(uint first, uint second) {
#ifdef __SSE2__
    return (uvec4)_mm_unpacklo_epi16(_mm_set_epi64x(0, (int64_t)((uint64_t)second << 32 | first)),
                                     _mm_setzero_si128());
#else
    return uvec4(first & 0xffffU, first >> 16, second & 0xffffU, second >> 16);
#endif
}

/* Unlike fmaxf and fminf, these compile to one instruction. */
static inline float larger(float a, float b) { return a > b ? a : b; }
static inline float smaller(float a, float b) { return a < b ? a : b; }
static inline float mix(float a, float b, float fraction) { return a + (b - a) * fraction; }
static inline vec4 vec_mix(vec4 a, vec4 b, float fraction) { return a + (b - a) * fraction; }
static inline vec4 vec_abs(vec4 a) { return (vec4)((uvec4)a & 0x7fffffffU); }
static inline vec3 vec_exp(vec3 a) { return vec3(expf(a[X]), expf(a[Y]), expf(a[Z])); }

/* Lane by lane: `below` where a < b, else `otherwise`. */
static inline vec4 choose_below(vec4 a, vec4 b, vec4 below, vec4 otherwise) {
    return (vec4)(((a < b) & (ivec4)below) | (~(a < b) & (ivec4)otherwise));
}

#ifdef __SSE2__
static inline vec4 vec_max(vec4 a, vec4 b) { return _mm_max_ps(a, b); }
static inline vec4 vec_min(vec4 a, vec4 b) { return _mm_min_ps(a, b); }
static inline vec4 vec_sqrt(vec4 a) { return _mm_sqrt_ps(a); }
#else
static inline vec4 vec_max(vec4 a, vec4 b) { return choose_below(b, a, a, b); }
static inline vec4 vec_min(vec4 a, vec4 b) { return choose_below(a, b, a, b); }
static inline vec4 vec_sqrt(vec4 a) { return vec4(sqrtf(a[X]), sqrtf(a[Y]), sqrtf(a[Z]), sqrtf(a[W])); }
#endif

static inline float dot(vec3 a, vec3 b) {
    vec3 products = a * b;
    return products[X] + products[Y] + products[Z];
}

static inline vec3 cross(vec3 a, vec3 b) {
    vec3 turned =
        a * __builtin_shufflevector(b, b, Y, Z, X, W) - b * __builtin_shufflevector(a, a, Y, Z, X, W);
    return __builtin_shufflevector(turned, turned, Y, Z, X, W);
}

static inline float length(vec3 a) { return sqrtf(dot(a, a)); }
static inline vec3 normalize(vec3 a) { return a / length(a); }

static inline uvec4 reverse_bits(uvec4 bits) {
#ifdef __SSSE3__
    const __m128i nibbles = _mm_setr_epi8(0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15);
    const __m128i byte_order = _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12);
    bits = (uvec4)_mm_shuffle_epi8((__m128i)bits, byte_order);
    return (uvec4)_mm_shuffle_epi8(nibbles, (__m128i)(bits & 0x0f0f0f0fU)) << 4 |
           (uvec4)_mm_shuffle_epi8(nibbles, (__m128i)(bits >> 4 & 0x0f0f0f0fU));
#else
    bits = bits << 16 | bits >> 16;
    bits = (bits & 0x00ff00ffU) << 8 | (bits >> 8 & 0x00ff00ffU);
    bits = (bits & 0x0f0f0f0fU) << 4 | (bits >> 4 & 0x0f0f0f0fU);
    bits = (bits & 0x33333333U) << 2 | (bits >> 2 & 0x33333333U);
    return (bits & 0x55555555U) << 1 | (bits >> 1 & 0x55555555U);
#endif
}

#endif

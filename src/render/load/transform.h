/* Transforms as scene files write them. */
#ifndef PART_RENDER_LOAD_TRANSFORM_H
#define PART_RENDER_LOAD_TRANSFORM_H

#include "render/scene/affine.h"

static const float RADIANS_PER_DEGREE = (float)(M_PI / 180);

/* From a 4 by 4 matrix in column-major order. */
static inline affine affine_from_columns(const float m[16]) {
    return (affine){vec3(m[0], m[1], m[2]), vec3(m[4], m[5], m[6]), vec3(m[8], m[9], m[10]),
                    vec3(m[12], m[13], m[14])};
}

static inline vec3 turned_by_quaternion(vec3 a, vec4 turn) {
    return a + cross(turn, cross(turn, a) + a * turn[W]) * 2;
}

/* Scales, then turns by a quaternion, then moves. */
static inline affine affine_from_parts(vec3 move, vec4 turn, vec3 scale) {
    float size = sqrtf(dot(turn, turn) + turn[W] * turn[W]);
    if (size > 0) turn /= size;
    return (affine){turned_by_quaternion(vec3(scale[X], 0, 0), turn),
                    turned_by_quaternion(vec3(0, scale[Y], 0), turn),
                    turned_by_quaternion(vec3(0, 0, scale[Z]), turn), move};
}

#endif

/* Directions, axes and transforms. */
#ifndef PART_RENDER_SHADING_GEOMETRY_H
#define PART_RENDER_SHADING_GEOMETRY_H

#include "render/shading/data.h"

#define PI_F 3.14159265F
#define FAR_AWAY 1e18F
#define BELOW_ONE 0.99999994F

static inline float squared(float value) { return value * value; }
static inline float saturate(float value) { return smaller(larger(value, 0.0F), 1.0F); }
static inline float largest(vec3 a) { return larger(a[X], larger(a[Y], a[Z])); }
static inline float average(vec3 a) { return (a[X] + a[Y] + a[Z]) * (1.0F / 3.0F); }
static inline float sign_of(float value) { return value < 0.0F ? -1.0F : 1.0F; }

/* Rises from 0 to 1 as `value` does, with no slope at either end. */
static inline float ease(float value) {
    float part = saturate(value);
    return part * part * (3.0F - 2.0F * part);
}

/* `away` and the result both point away from the surface. */
static inline vec3 mirrored(vec3 away, vec3 normal) { return normal * (2.0F * dot(away, normal)) - away; }

/* (cos, sin, 0) at 0 to 1 turns. A polynomial is faster than libm, and GPUs' own sines are coarse. */
static inline vec3 on_circle(float turns) {
    float half_rad = PI_F * (turns - 0.5F), s = half_rad * half_rad;
    vec4 sums = vec4(-1.0F / 3628800.0F, -1.0F / 39916800.0F, 0.0F, 0.0F);
    sums = sums * s + vec4(1.0F / 40320.0F, 1.0F / 362880.0F, 0.0F, 0.0F);
    sums = sums * s - vec4(1.0F / 720.0F, 1.0F / 5040.0F, 0.0F, 0.0F);
    sums = sums * s + vec4(1.0F / 24.0F, 1.0F / 120.0F, 0.0F, 0.0F);
    sums = sums * s - vec4(1.0F / 2.0F, 1.0F / 6.0F, 0.0F, 0.0F);
    sums = sums * s + 1.0F;
    float cosine = sums[X], sine = sums[Y] * half_rad;
    return vec3(sine * sine - cosine * cosine, -2.0F * sine * cosine, 0.0F);
}

/* The unit vector with this z, at 0 to 1 turns around the z axis. */
static inline vec3 on_sphere(float z, float turns) {
    return on_circle(turns) * sqrtf(larger(0.0F, 1.0F - z * z)) + vec3(0.0F, 0.0F, z);
}

/* Orthonormal axes. */
STRUCT(basis) { vec3 x, y, z; };

/* Has no singular direction (Duff and others, 2017). */
static inline basis basis_around(vec3 z) {
    float side = sign_of(z[Z]), a = -1.0F / (side + z[Z]), b = z[X] * z[Y] * a;
    basis axes = {vec3(1.0F + side * z[X] * z[X] * a, side * b, -side * z[X]),
                  vec3(b, side + z[Y] * z[Y] * a, -z[Y]), z};
    return axes;
}

static inline vec3 basis_to_world(basis axes, vec3 local) {
    return axes.x * local[X] + axes.y * local[Y] + axes.z * local[Z];
}

static inline vec3 basis_to_local(basis axes, vec3 direction) {
    return vec3(dot(direction, axes.x), dot(direction, axes.y), dot(direction, axes.z));
}

static inline vec3 affine_direction(affine map, vec3 direction) {
    return xyz(map.x * direction[X] + map.y * direction[Y] + map.z * direction[Z]);
}

static inline vec3 affine_point(affine map, vec3 point) {
    return affine_direction(map, point) + xyz(map.origin);
}

#endif

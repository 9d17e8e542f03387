/* Three floats: a point in metres (y is up), a direction, or a linear RGB colour. */
#ifndef PART_RENDER_VECTOR_H
#define PART_RENDER_VECTOR_H

#include <math.h>

#define PI_F ((float)M_PI)

typedef struct {
    float x, y, z;
} vec3;

/* Unlike fmaxf, this compiles to one instruction. */
static inline float larger(float a, float b) { return a > b ? a : b; }
static inline float mix(float a, float b, float fraction) { return a + (b - a) * fraction; }

/* Rises from 0 to 1 as `value` does, with no slope at either end. */
static inline float ease(float value) {
    return value <= 0 ? 0 : value >= 1 ? 1 : value * value * (3 - 2 * value);
}

static inline vec3 vec_add(vec3 a, vec3 b) { return (vec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline vec3 vec_sub(vec3 a, vec3 b) { return (vec3){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline vec3 vec_mul(vec3 a, vec3 b) { return (vec3){a.x * b.x, a.y * b.y, a.z * b.z}; }
static inline vec3 vec_scale(vec3 a, float by) { return (vec3){a.x * by, a.y * by, a.z * by}; }
static inline vec3 vec_add_scaled(vec3 a, vec3 b, float by) { return vec_add(a, vec_scale(b, by)); }
static inline vec3 vec_mix(vec3 a, vec3 b, float by) { return vec_add_scaled(a, vec_sub(b, a), by); }
static inline float vec_dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline float vec_largest(vec3 a) { return larger(a.x, larger(a.y, a.z)); }
static inline vec3 vec_unit(vec3 a) { return vec_scale(a, 1 / sqrtf(vec_dot(a, a))); }

static inline vec3 vec_cross(vec3 a, vec3 b) {
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/* `away` and the result both point away from the surface. */
static inline vec3 vec_mirror(vec3 away, vec3 normal) {
    return vec_sub(vec_scale(normal, 2 * vec_dot(away, normal)), away);
}

/* The unit vector with this z, at a fraction of a turn around the z axis. */
static inline vec3 vec_on_sphere(float z, float turns) {
    float radius = sqrtf(larger(0, 1 - z * z)), angle_rad = 2 * PI_F * turns;
    return (vec3){radius * cosf(angle_rad), radius * sinf(angle_rad), z};
}

/* Orthonormal axes. */
typedef struct {
    vec3 x, y, z;
} basis;

static inline basis basis_around(vec3 z) {
    vec3 x = vec_unit(fabsf(z.y) < 0.9F ? (vec3){z.z, 0, -z.x} : (vec3){0, -z.z, z.y});
    return (basis){x, vec_cross(z, x), z};
}

static inline vec3 basis_to_world(const basis *axes, vec3 local) {
    return vec_add_scaled(vec_add_scaled(vec_scale(axes->x, local.x), axes->y, local.y), axes->z, local.z);
}

static inline vec3 basis_to_local(const basis *axes, vec3 world) {
    return (vec3){vec_dot(world, axes->x), vec_dot(world, axes->y), vec_dot(world, axes->z)};
}

typedef struct {
    vec3 origin, direction;
} ray;

#endif

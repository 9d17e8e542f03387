/* Finds what rays hit. Its implementation is the only file that calls Embree. */
#ifndef PART_RENDER_TRACER_H
#define PART_RENDER_TRACER_H

#include "base/error.h"
#include "render/scene.h"

typedef struct ray_tracer ray_tracer;

typedef struct {
    uint32_t triangle;
    float u, v;       /* the weights of its second and third vertex */
    vec3 face_normal; /* of any length, on either side */
} ray_hit;

/* The scene must outlive the tracer, unchanged. */
ray_tracer *tracer_create(const render_scene *scene, part_error *error);
void tracer_destroy(ray_tracer *tracer);

/* Any number of threads may call these at once. */
bool tracer_nearest_hit(const ray_tracer *tracer, ray path, ray_hit *hit);
bool tracer_is_blocked(const ray_tracer *tracer, ray path);

#endif

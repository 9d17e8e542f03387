/* Path tracing: the light that arrives along one ray. */
#ifndef PART_RENDER_INTEGRATOR_H
#define PART_RENDER_INTEGRATOR_H

#include "render/tracer.h"

/* One estimate. Adds the rays that it traced, shadow rays included, to `rays`. */
vec3 integrator_radiance(const render_scene *scene, const ray_tracer *tracer, ray path, path_sampler sampler,
                         uint64_t *rays);

#endif

/* Skies, baked into environment maps. */
#ifndef PART_RENDER_BUILTIN_SKY_H
#define PART_RENDER_BUILTIN_SKY_H

#include "render/scene/scene.h"

/* The radiance from a unit direction, in axes where z is the scene's up and x is nearest to the scene's x. */
typedef vec3 sky_function(const void *context, vec3 direction);
void sky_bake(render_scene *scene, int rows, sky_function *radiance_from, const void *context);

typedef struct {
    vec3 to_sun; /* of any length */
    float sun_radius_rad;
    vec3 sun_irradiance;
    vec3 zenith_radiance, horizon_radiance, cloud_radiance;
} sky_model;

/* A sun, and a dome with clouds, for a scene whose y is up. */
void sky_outdoors(render_scene *scene, const sky_model *sky);

#endif

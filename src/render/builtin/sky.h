/* The light of an outdoor scene: a sun, and a dome with clouds. */
#ifndef PART_RENDER_SKY_H
#define PART_RENDER_SKY_H

#include "render/sampler.h"
#include "render/vector.h"

typedef struct {
    vec3 to_sun; /* a unit vector */
    float sun_radius_rad;
    vec3 sun_irradiance;
    vec3 zenith_radiance, horizon_radiance, cloud_radiance;
} sky_model;

/* The sun's disc is kept apart from the dome, because most paths reach it by sky_sample_sun. */
vec3 sky_dome_radiance(const sky_model *sky, vec3 direction);
vec3 sky_sun_radiance(const sky_model *sky, vec3 direction);

/* A direction spread evenly over the sun's disc; it stands for all of sun_irradiance. */
vec3 sky_sample_sun(const sky_model *sky, sample_pair sample);

#endif

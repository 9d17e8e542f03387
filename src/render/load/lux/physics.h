/* Approximate colours for what LuxCore works out from spectra, in its photometric units. */
#ifndef PART_RENDER_LOAD_LUX_PHYSICS_H
#define PART_RENDER_LOAD_LUX_PHYSICS_H

#include "render/vector.h"

static inline float colour_luminance(vec3 colour) {
    /* Written so that a grey gives exactly its own value. */
    return colour[Y] + 0.2126F * (colour[X] - colour[Y]) + 0.0722F * (colour[Z] - colour[Y]);
}

/* Near 1 if `normalised`, else near 10^5. */
vec3 blackbody_colour(float temperature_k, bool normalised);

/* What a metal reflects head-on, from its complex refractive index. */
vec3 metal_colour(vec3 n, vec3 k);
/* Aluminium's for an unknown name. */
vec3 metal_preset_colour(const char *name);

/* Directions are unit vectors, with z up. */
vec3 sun_irradiance_lux(vec3 to_sun, float turbidity);
vec3 sky_radiance_nit(vec3 direction, vec3 to_sun, float turbidity);

#endif

#include "render/sky.h"

enum { CLOUD_OCTAVES = 5 };
static const float CLOUD_THRESHOLD = 0.5F, CLOUD_EDGE = 0.22F;

static float lattice_value(uint32_t column, uint32_t row) {
    uint32_t bits = column * 0x9e3779b1U + row * 0x7f4a7c15U;
    bits = (bits ^ bits >> 15) * 0xbf58476dU;
    return (float)(bits >> 8) * 0x1p-24F;
}

/* For positive coordinates, where truncating finds the cell. */
static float value_noise(float x, float y) {
    uint32_t column = (uint32_t)x, row = (uint32_t)y;
    float across = ease(x - (float)column), down = ease(y - (float)row);
    return mix(mix(lattice_value(column, row), lattice_value(column + 1, row), across),
               mix(lattice_value(column, row + 1), lattice_value(column + 1, row + 1), across), down);
}

/* The layer bends down towards the horizon, which keeps both coordinates above zero. */
static float cloud_cover(vec3 direction) {
    float reach = 1.7F / (direction.y + 0.15F);
    float x = 20 + direction.x * reach, y = 31 + direction.z * reach, weight = 0.5F, density = 0;
    for (int octave = 0; octave < CLOUD_OCTAVES; octave++) {
        density += weight * value_noise(x, y);
        x *= 2.3F;
        y *= 2.3F;
        weight *= 0.5F;
    }
    return ease((density - CLOUD_THRESHOLD) / CLOUD_EDGE) * ease(8 * direction.y);
}

vec3 sky_dome_radiance(const sky_model *sky, vec3 direction) {
    if (!(direction.y > 0)) return sky->horizon_radiance;
    float lowness = (1 - direction.y) * (1 - direction.y);
    vec3 clear = vec_mix(sky->zenith_radiance, sky->horizon_radiance, lowness * lowness);
    return vec_mix(clear, sky->cloud_radiance, cloud_cover(direction));
}

/* One minus the cosine of the sun's radius, which is a small angle. */
static float sun_cap_height(const sky_model *sky) { return sky->sun_radius_rad * sky->sun_radius_rad / 2; }

vec3 sky_sun_radiance(const sky_model *sky, vec3 direction) {
    if (vec_dot(direction, sky->to_sun) < 1 - sun_cap_height(sky)) return (vec3){0, 0, 0};
    return vec_scale(sky->sun_irradiance, 1 / (2 * PI_F * sun_cap_height(sky)));
}

vec3 sky_sample_sun(const sky_model *sky, sample_pair sample) {
    basis axes = basis_around(sky->to_sun);
    return basis_to_world(&axes, vec_on_sphere(1 - sample.u * sun_cap_height(sky), sample.v));
}

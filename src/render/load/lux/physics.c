#include "render/load/lux/physics.h"

#include "base/number.h"

static const vec3 WAVELENGTHS_UM = {0.61F, 0.55F, 0.465F};

static double planck(double wavelength_um, double temperature_k) {
    return pow(wavelength_um, -5) / expm1(14388 / (wavelength_um * temperature_k));
}

vec3 blackbody_colour(float temperature_k, bool normalised) {
    /* LuxCore scales the spectrum to a peak of 1; a flat one of that height has this luminance. */
    static const double FLAT_LUMINANCE = 683 * 106.9, BRIGHTEST = 89159.6;
    double kelvin = clamp(temperature_k, 500, 1e5), peak = planck(clamp(2898 / kelvin, 0.38, 0.72), kelvin);
    vec3 colour = {0};
    for (int channel = X; channel <= Z; channel++) {
        double white = planck(WAVELENGTHS_UM[channel], 6500) / planck(WAVELENGTHS_UM[Y], 6500);
        colour[channel] = planck(WAVELENGTHS_UM[channel], kelvin) / peak / white * FLAT_LUMINANCE /
                          (normalised ? BRIGHTEST : 1);
    }
    return colour;
}

vec3 metal_colour(vec3 n, vec3 k) { return ((n - 1) * (n - 1) + k * k) / ((n + 1) * (n + 1) + k * k); }

vec3 metal_preset_colour(const char *name) {
    if (strcmp(name, "gold") == 0) return vec3(1, 0.77F, 0.34F);
    if (strcmp(name, "copper") == 0) return vec3(0.95F, 0.64F, 0.54F);
    if (strcmp(name, "silver") == 0) return vec3(0.97F, 0.96F, 0.92F);
    if (strcmp(name, "amorphous carbon") == 0) return all3(0.2F);
    return vec3(0.91F, 0.92F, 0.92F);
}

/* The rest follows Preetham, Shirley and Smits, "A Practical Analytic Model for Daylight" (1999). */

static float angle_of(float cosine) { return acosf((float)clamp(cosine, -1, 1)); }

vec3 sun_irradiance_lux(vec3 to_sun, float turbidity) {
    static const float ABOVE_THE_AIR_LUX = 128000;
    if (!(to_sun[Z] > 0)) return all3(0);
    float air_mass = 1 / (to_sun[Z] + 0.00094F * powf(1.6386F - angle_of(to_sun[Z]), -1.253F));
    float haze = larger(0.04608F * turbidity - 0.04586F, 0);
    vec3 depth = {0};
    for (int channel = X; channel <= Z; channel++)
        depth[channel] =
            0.008735F * powf(WAVELENGTHS_UM[channel], -4.08F) + haze * powf(WAVELENGTHS_UM[channel], -1.3F);
    return vec_exp(-depth * air_mass) * ABOVE_THE_AIR_LUX;
}

/* For the chromaticities x and y, and the luminance. */
static vec3 perez(float up, float from_sun_rad, float turbidity) {
    vec3 a = vec3(-0.0193F, -0.0167F, 0.1787F) * turbidity + vec3(-0.2592F, -0.2608F, -1.4630F);
    vec3 b = vec3(-0.0665F, -0.0950F, -0.3554F) * turbidity + vec3(0.0008F, 0.0092F, 0.4275F);
    vec3 c = vec3(-0.0004F, -0.0079F, -0.0227F) * turbidity + vec3(0.2125F, 0.2102F, 5.3251F);
    vec3 d = vec3(-0.0641F, -0.0441F, 0.1206F) * turbidity + vec3(-0.8989F, -1.6537F, -2.5771F);
    vec3 e = vec3(-0.0033F, -0.0109F, -0.0670F) * turbidity + vec3(0.0452F, 0.0529F, 0.3703F);
    return (1 + a * vec_exp(b / up)) *
           (1 + c * vec_exp(d * from_sun_rad) + e * (float)square(cosf(from_sun_rad)));
}

static vec3 at_zenith(float sun_rad, float turbidity) {
    vec3 powers = vec3(sun_rad * sun_rad * sun_rad, sun_rad * sun_rad, sun_rad),
         t = vec3(turbidity * turbidity, turbidity, 1);
    vec3 x = vec3(dot(powers, vec3(0.00166F, -0.00375F, 0.00209F)),
                  dot(powers, vec3(-0.02903F, 0.06377F, -0.03202F)) + 0.00394F,
                  dot(powers, vec3(0.11693F, -0.21196F, 0.06052F)) + 0.25886F);
    vec3 y = vec3(dot(powers, vec3(0.00275F, -0.00610F, 0.00317F)),
                  dot(powers, vec3(-0.04214F, 0.08970F, -0.04153F)) + 0.00516F,
                  dot(powers, vec3(0.15346F, -0.26756F, 0.06670F)) + 0.26688F);
    float chi = (4.F / 9 - turbidity / 120) * ((float)M_PI - 2 * sun_rad);
    return vec3(dot(t, x), dot(t, y),
                1000 * ((4.0453F * turbidity - 4.9710F) * tanf(chi) - 0.2155F * turbidity + 2.4192F));
}

vec3 sky_radiance_nit(vec3 direction, vec3 to_sun, float turbidity) {
    static const float LOWEST = 0.12F;          /* nearer the horizon, the model turns pink */
    turbidity = (float)clamp(turbidity, 2, 10); /* where the fit holds */
    float sun_rad = angle_of(larger(to_sun[Z], 0));
    vec3 sky = at_zenith(sun_rad, turbidity) *
               perez(larger(direction[Z], LOWEST), angle_of(dot(direction, to_sun)), turbidity) /
               perez(1, sun_rad, turbidity);
    vec3 cie = vec3(sky[X], sky[Y], 1 - sky[X] - sky[Y]) * (sky[Z] / sky[Y]);
    return vec_max(vec3(dot(cie, vec3(3.2406F, -1.5372F, -0.4986F)),
                        dot(cie, vec3(-0.9689F, 1.8758F, 0.0415F)),
                        dot(cie, vec3(0.0557F, -0.2040F, 1.0570F))),
                   all3(0));
}

#include "render/tone.h"

#include <stdlib.h>

/* The filmic curve is an S over the logarithm of radiance; its midpoint is shown as half of white. */
static const double FILMIC_MIDPOINT = 0.55, FILMIC_CONTRAST = 1.45;

/* Codes are looked up by a float's exponent and the top of its mantissa, so the steps are as fine near black
 * as near white. The last octave is infinity's. */
enum { STEP_BITS = 8, STEPS = 1 << STEP_BITS, OCTAVES = 256, DROPPED_BITS = 23 - STEP_BITS };

/* Metering puts the brightest tenth of the lit pixels at the octave below white and up. */
enum { METERED_PART = 10, OCTAVE_BELOW_WHITE = 126, TOLERATED_STOPS = 2 };

static double to_display(const tone_curve *curve, double value) {
    switch (curve->kind) {
    case TONE_FILMIC: return srgb_from_linear(1 / (1 + pow(FILMIC_MIDPOINT / value, FILMIC_CONTRAST)));
    case TONE_GAMMA: return pow(value, 1 / (double)curve->gamma);
    default: return srgb_from_linear(value);
    }
}

static uint8_t code_of_step(const tone_curve *curve, int octave, int step) {
    double middle = ldexp(1 + (step + 0.5) / STEPS, octave - 127);
    return (uint8_t)lrint(255 * fmin(to_display(curve, middle), 1));
}

/* Every curve rises, so an octave whose ends agree is flat, as all but about twenty are. */
static void fill_codes(const tone_curve *curve, uint8_t codes[OCTAVES * STEPS]) {
    for (int octave = 0; octave < OCTAVES; octave++) {
        uint8_t first = code_of_step(curve, octave, 0), *steps = &codes[octave * STEPS];
        if (first == code_of_step(curve, octave, STEPS - 1))
            memset(steps, first, STEPS);
        else
            for (int step = 0; step < STEPS; step++) steps[step] = code_of_step(curve, octave, step);
    }
    codes[0] = 0;
}

static float automatic_scale(const vec3 *pixels, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        float luminance = dot(pixels[i], vec3(0.212671F, 0.715160F, 0.072169F));
        if (luminance > 0 && luminance < INFINITY) sum += luminance;
    }
    return sum > 0 ? (float)fmin(1.25 * pow(118.0 / 255, 2.2) * (double)count / sum, 1e30) : 1;
}

void tone_meter(tone_curve *curve, const vec3 *pixels, size_t count) {
    if (!curve->needs_metering) return;
    curve->needs_metering = false;
    size_t in_octave[OCTAVES] = {0}, lit = 0, brighter = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t octave = ((uvec4)all4(dot(pixels[i], all3(1.0F / 3))))[X] >> 23 & 0xff;
        in_octave[octave]++;
        lit += octave > 0;
    }
    int octave = OCTAVES - 1;
    while (octave > 0 && (brighter += in_octave[octave]) * METERED_PART <= lit) octave--;
    int stops = octave - OCTAVE_BELOW_WHITE;
    if (octave > 0 && abs(stops) > TOLERATED_STOPS) curve->scale = ldexpf(curve->scale, -stops);
}

void tone_apply(const tone_curve *curve, const vec3 *pixels, size_t count, uint8_t *rgb) {
    uint8_t codes[OCTAVES * STEPS];
    fill_codes(curve, codes);
    float scale = curve->scale * (curve->automatic ? automatic_scale(pixels, count) : 1);
    for (size_t i = 0; i < count; i++, rgb += 3) {
        /* vec_max gives its second argument for a NaN. */
        uvec4 steps = (uvec4)vec_max(pixels[i] * scale, all4(0)) >> DROPPED_BITS;
        rgb[0] = codes[steps[X]];
        rgb[1] = codes[steps[Y]];
        rgb[2] = codes[steps[Z]];
    }
}

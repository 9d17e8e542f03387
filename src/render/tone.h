/* From radiance to the bytes of a screen or a PNG. */
#ifndef PART_RENDER_TONE_H
#define PART_RENDER_TONE_H

#include "render/vector.h"

#include <stddef.h>

typedef enum {
    TONE_SRGB,
    TONE_FILMIC, /* an S-curve that keeps highlights, then sRGB */
    TONE_GAMMA,  /* a plain power of 1 / gamma */
} tone_kind;

typedef struct {
    tone_kind kind;
    float scale; /* applied first */
    float gamma;
    bool automatic;      /* LuxCore's rule: also multiply by 1.25 * (118 / 255)^2.2 / mean luminance */
    bool needs_metering; /* the lights' units say nothing of how bright the picture should be */
} tone_curve;

static inline float srgb_to_linear(float encoded) {
    return encoded <= 0.04045F ? encoded / 12.92F : powf((encoded + 0.055F) / 1.055F, 2.4F);
}

static inline float srgb_from_linear(float linear) {
    return linear <= 0.0031308F ? 12.92F * linear : 1.055F * powf(linear, 1 / 2.4F) - 0.055F;
}

/* If the curve needs it, and the picture is far too bright or dark, changes the scale to suit; once. */
void tone_meter(tone_curve *curve, const vec3 *pixels, size_t count);

/* Writes three bytes for each pixel. */
void tone_apply(const tone_curve *curve, const vec3 *pixels, size_t count, uint8_t *rgb);

#endif

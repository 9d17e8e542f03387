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
    bool automatic; /* LuxCore's rule: also multiply by 1.25 * (118 / 255)^2.2 / mean luminance */
} tone_curve;

/* Writes three bytes for each pixel. */
void tone_apply(const tone_curve *curve, const vec3 *pixels, size_t count, uint8_t *rgb);

#endif

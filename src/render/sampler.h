/* The random numbers of one path. They depend only on the pixel's stream and the sample's index.
 *
 * Each draw is a point of the two-dimensional Sobol sequence under its own Owen scramble and its own
 * shuffle of the index, so a pixel's samples cover every draw evenly while draws stay unrelated. */
#ifndef PART_RENDER_SAMPLER_H
#define PART_RENDER_SAMPLER_H

#include "base/random.h"

typedef struct {
    random_stream scrambles; /* starts the same for every sample of a pixel */
    uint32_t index;
} path_sampler;

/* Both in [0, 1). */
typedef struct {
    float u, v;
} sample_pair;

sample_pair sampler_draw(path_sampler *sampler);

#endif

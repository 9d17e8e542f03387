/* Generated loads: noise, hitches, ramps and cuts, each of a size drawn anew for every load. */
#ifndef PART_TRAIN_GENERATOR_H
#define PART_TRAIN_GENERATOR_H

#include "base/random.h"

/* Each adds to the logarithm of every frame's cost. */

/* What the camera sees: ramps and cuts. */
void generate_scene(random_stream *chance, double fps, double *log_cost, int frames);
/* What the program and the machine add: drift, noise, rhythms, hitches and spells of interference. */
void generate_roughness(random_stream *chance, double *log_cost, int frames);

#endif

/* The forecaster's training examples: scaled vectors, each with what came after it. */
#ifndef PART_TRAIN_EXAMPLES_H
#define PART_TRAIN_EXAMPLES_H

#include "control/features.h"
#include "train/episode.h"

/* A target that is UNKNOWN is not learned from. */
typedef struct {
    float inputs[FORECASTER_INPUTS], targets[FORECASTER_OUTPUTS];
    float weight;
} forecast_example;

typedef struct {
    int count;
    forecast_example frames[EPISODE_MAX_FRAMES];
} example_run;

/* One card's view of a random episode under the plain controller, or a bare load as a capture gives it. */
bool examples_draw(example_run *run, const train_corpus *corpus, random_stream *chance, part_error *error);

#endif

/* A random simulated run: cards, delays, a target and a load. */
#ifndef PART_TRAIN_EPISODE_H
#define PART_TRAIN_EPISODE_H

#include "sim/experiment.h"
#include "train/corpus.h"

enum { EPISODE_MAX_FRAMES = 3600, EPISODE_MAX_CARDS = 4 };

/* It points into itself, so it cannot be copied. */
typedef struct {
    experiment setup;
    frame_load load;
    double frame_ms[EPISODE_MAX_FRAMES];
    sim_result result;
} train_episode;

void episode_draw(train_episode *episode, const train_corpus *corpus, bool held_out, random_stream *chance);

/* What the `part` policy is trained and judged by: log energy plus this cost of the late fraction. */
double lateness_cost(double late);
/* The slope of that cost. */
double lateness_price(double late);

#endif

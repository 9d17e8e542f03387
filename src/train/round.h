/* One round of training one network: play fresh episodes, then learn from them. A round depends only on what
 * is here, and not on the number of threads, which is what makes training resumable and reproducible. */
#ifndef PART_TRAIN_ROUND_H
#define PART_TRAIN_ROUND_H

#include "control/weights.h"
#include "train/corpus.h"

typedef struct {
    const train_corpus *corpus;
    learned_weights *weights;
    adam_state *adam;
    uint64_t seed;
    double pace; /* the fraction of the network's full learning rate */
    int thread_count;
} train_round;

/* Each also gives a figure to watch: the loss, or the mean reward. */
bool forecaster_train(const train_round *round, double *loss, part_error *error);
bool margin_train(const train_round *round, double *gain, part_error *error);
bool paper_train(const train_round *round, double *reward, part_error *error);

#endif

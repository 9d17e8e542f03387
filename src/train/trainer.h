/* Trains the three networks in turn, a round at a time, and can be put away between any two rounds. */
#ifndef PART_TRAIN_TRAINER_H
#define PART_TRAIN_TRAINER_H

#include "control/weights.h"
#include "formats/json.h"
#include "train/corpus.h"

/* With the corpus and the starting weights, this settles the result. */
typedef struct {
    uint64_t seed;
    int rounds[NETWORK_COUNT];
    bool fine_tuning; /* the networks go on from the starting weights, gently */
} train_plan;

/* `effort` is 1 for the usual length. Only the `chosen` networks get any rounds. */
train_plan train_plan_make(uint64_t seed, double effort, bool fine_tuning, const bool chosen[NETWORK_COUNT]);

typedef struct {
    train_plan plan;
    const train_corpus *corpus;
    uint32_t start_digest;
    learned_weights *weights;
    adam_state adam;
    network_kind network; /* NETWORK_COUNT when done */
    int round;
} trainer;

/* A network that is not trained keeps its starting weights. Release the trainer even after a failure. */
bool trainer_begin(trainer *state, const train_plan *plan, const train_corpus *corpus,
                   const learned_weights *start, part_error *error);
void trainer_free(trainer *state);

typedef struct {
    network_kind network;
    int round, rounds; /* the round just done, from 1 */
    const char *figure_name;
    double figure;
} train_progress;

bool trainer_step(trainer *state, int thread_count, train_progress *progress, part_error *error);
/* By the time that each kind of round usually takes. */
double trainer_fraction_done(const trainer *state);

/* What the result depends on. */
json_t *trainer_recipe(const trainer *state);
/* Moves to a round of a network, with a fresh optimiser. */
bool trainer_go_to(trainer *state, network_kind network, int round, part_error *error);

#endif

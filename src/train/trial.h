/* Judges weights on simulated episodes that training never saw, each beside the plain controller. */
#ifndef PART_TRAIN_TRIAL_H
#define PART_TRAIN_TRIAL_H

#include "control/forecast_score.h"
#include "train/corpus.h"

typedef enum { ENTRANT_PLAIN, ENTRANT_GRU, ENTRANT_GRU_AND_PPO, ENTRANT_COUNT } trial_entrant;

/* Means over the episodes. The changes are in log units, against the plain controller. */
typedef struct {
    double energy_change, late;
    double over_limit;               /* the fraction of episodes with more than SIM_LATE_LIMIT late */
    double cost_change, cost_margin; /* energy and lateness together, with half its 95% interval */
} trial_figures;

enum { TRIAL_BLOCK_FRAMES = 6 };

typedef struct {
    int episodes;
    trial_figures entrants[ENTRANT_COUNT];
    double forecast_error[PREDICTOR_COUNT];
} trial_result;

/* The episodes are the same for every seed and all weights. */
bool trial_run(const train_corpus *corpus, const learned_weights *weights, int episodes, int thread_count,
               trial_result *result, part_error *error);

#endif

/* Chooses the next setting to try, from the trials so far. It is pure and keeps no state, so a search that is
 * resumed or replayed goes the same way. */
#ifndef PART_TUNE_SEARCH_H
#define PART_TUNE_SEARCH_H

#include "base/gpu_limits.h"
#include "tune/objective.h"

typedef struct {
    gpu_limits setting;
    bool failed;                /* then its figures are UNKNOWN */
    double power_w, throughput; /* the cards'; means, if it was repeated */
    double host_w;              /* measured; may be UNKNOWN */
} search_trial;

typedef struct {
    /* Any set of settings, grid or not; tens of thousands at most. A control that is left alone acts as its
     * value in `top`: the owner's cap and the highest clocks. That is UNKNOWN for a control that no candidate
     * sets. */
    const gpu_limits *candidates;
    int candidate_count;
    gpu_limits top;
    int reference; /* the candidate that stands for the default settings, from which a slowdown counts */

    tune_objective objective;
    int budget;                 /* settings to try in all */
    const search_trial *trials; /* one for each setting tried, in order */
    int trial_count;
} search_request;

/* Sets `next` to a candidate that has not been tried; or to -1, at the budget or if there is none. */
bool search_next(const search_request *request, int *next, part_error *error);

#endif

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
     * sets, and for a cap that is not known. */
    const gpu_limits *candidates;
    int candidate_count;
    gpu_limits top;
    int reference;  /* the candidate that stands for the default settings, from which a slowdown counts */
    int card_count; /* that share the trials' power, each under the cap; 0 stands for 1 */

    tune_objective objective;
    int budget;                 /* settings to try in all */
    const search_trial *trials; /* one for each setting tried, in order */
    int trial_count;
} search_request;

/* Whether the trial gave every figure that the objective needs. */
static inline bool search_trial_counts(const search_trial *trial, const tune_objective *objective) {
    return !trial->failed && trial->power_w > 0 && trial->throughput > 0 &&
           is_known(objective_power_w(objective, trial->power_w, trial->host_w));
}

/* Sets `next` to a candidate that has not been tried, the reference first. It is -1 at the budget, or sooner
 * if all that are left would only add a control that does nothing to a setting that was tried. */
bool search_next(const search_request *request, int *next, part_error *error);

#endif

/* The search and its rivals, run against a recorded sweep in place of a card. */
#ifndef PART_TUNE_REPLAY_H
#define PART_TUNE_REPLAY_H

#include "tune/series.h"

/* Each shortfall is the fraction of the best merit in the whole sweep that a method's choice lacks. */
typedef struct {
    series_set *trials; /* one judged series: what the search asked for, in order. The caller destroys it. */
    double shortfall;   /* 1 if nothing that it tried is allowed */
    double random_shortfall;           /* the mean over every way to draw as many settings */
    double ridge_mhz, ridge_shortfall; /* UNKNOWN where that method does not apply */
    int ridge_trials;
} replay_outcome;

/* The series must have been judged by this objective, and have a best point. The outcome is to
 * be released even after a failure. */
bool replay_series(const sweep_series *series, const tune_objective *objective, int budget,
                   replay_outcome *outcome, part_error *error);

#endif

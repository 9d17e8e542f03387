/* A sweep's runs: what each one's end means, and what is recorded of it. */
#ifndef PART_TUNE_TRIALS_H
#define PART_TUNE_TRIALS_H

#include "tune/doubts.h"
#include "tune/tuner.h"

typedef struct {
    const tune_config *config;
    tune_outcome *outcome;
    workbench bench;
    host_facts host;
    uint32_t recipe;
    tune_space space;
    bool usable[LIMIT_KINDS];
    int warm_ups_done;
    double warm_up_s; /* the last one's duration */
    tune_progress progress;
    double began_s;
    tune_doubts doubts;
    bool proven; /* the program has worked since this process began */
    int failures_in_a_row;
} tuner;

/* For `return`, once the error has been set. */
static inline bool tuner_refuse_input(tuner *state) {
    state->outcome->bad_input = true;
    return false;
}

/* NULL before the first trial. */
const series_point *trials_default_point(const tuner *state);

/* Each is false only if the sweep cannot go on. A run that is interrupted changes nothing. */
bool trials_warm_up(tuner *state, part_error *error);
bool trials_run(tuner *state, gpu_limits setting, part_error *error);

#endif

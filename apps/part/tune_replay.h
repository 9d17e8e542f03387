/* `part tune --replay`: the search against a recorded sweep, beside its rivals. */
#ifndef PART_APPS_TUNE_REPLAY_H
#define PART_APPS_TUNE_REPLAY_H

#include "tune/objective.h"

typedef struct {
    const char *path;
    const char *workload; /* WORKLOAD or GPU/WORKLOAD; NULL for each in the file */
    tune_objective objective;
    int trials;
    const char *summary_path, *profile_path; /* or NULL */
} replay_request;

/* Returns the exit status. */
int replay_and_report(const replay_request *request);

#endif

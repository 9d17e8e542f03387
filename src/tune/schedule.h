/* Which setting to run next. It follows from the trials so far alone, so a sweep resumes where it stopped. */
#ifndef PART_TUNE_SCHEDULE_H
#define PART_TUNE_SCHEDULE_H

#include "tune/series.h"
#include "tune/space.h"

#include <stdint.h>

typedef struct {
    const tune_space *space;
    const sweep_series *series; /* judged; NULL before the first trial */
    tune_objective objective;
    int trials; /* settings that a search may try; 0 for a full sweep */
    int repeats, card_count;
    uint64_t seed;
} schedule_request;

typedef struct {
    gpu_limits next;
    int runs_left; /* that one included; 0 at the end */
} schedule_step;

/* The default settings come first. Each round of repeats has its own shuffled order, so that a drift favours
 * no setting. One that has failed is not run again. */
bool schedule_next(const schedule_request *request, schedule_step *step, part_error *error);

#endif

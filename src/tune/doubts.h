/* Signs that a sweep's result may not mean what the user thinks. Each is told once. */
#ifndef PART_TUNE_DOUBTS_H
#define PART_TUNE_DOUBTS_H

#include "tune/measure.h"

/* Starts as all zeros, but for `notes`. */
typedef struct {
    const notifier *notes;
    bool told_of_work, told_of_time, told_of_change;
} tune_doubts;

typedef struct {
    double throughput, duration_s; /* means of the trials at the default settings; UNKNOWN before the first */
} default_figures;

/* For a run that went well. */
void doubts_check(tune_doubts *doubts, gpu_limits setting, const attempt_result *result,
                  const run_figures *figures, default_figures usual);

#endif

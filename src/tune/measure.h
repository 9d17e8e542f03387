/* Turns the readings that were logged during a run into its figures. */
#ifndef PART_TUNE_MEASURE_H
#define PART_TUNE_MEASURE_H

#include "tune/attempt.h"

typedef struct {
    double power_w, host_w, working_s;
    double core_mhz, memory_mhz, temperature_c;
    bool looked_idle;
    limit_kind ignored; /* the control that the readings show to have had no effect, or LIMIT_KINDS */
} run_figures;

static inline run_figures run_figures_unknown(void) {
    return (run_figures){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, false, LIMIT_KINDS};
}

/* If the readings do not bear the run out, changes its status and cause. False only when memory runs out. */
bool measure_run(const workbench *bench, const attempt_request *request, attempt_result *result,
                 run_figures *figures, part_error *error);

#endif

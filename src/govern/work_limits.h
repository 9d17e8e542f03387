/* --budget and --max-temp for a job without frames, and what it is told of partd's limits. */
#ifndef PART_GOVERN_WORK_LIMITS_H
#define PART_GOVERN_WORK_LIMITS_H

#include "govern/station_ration.h"
#include "govern/target.h"

/* Starts as all zeros. Its arrays are in the roster's order. */
typedef struct {
    station_ration rations[GPU_LIST_MAX];
    ration_plan plan;
    double kept_s;
    bool told_unmet, told_held[HELD_CAUSES];
} work_limits;

/* Call it whenever the roster's news is fresh, with the job's wish for each adopted card, which it lowers as
 * far as the run's limits need. Returns whether any limit, partd's too, keeps a card under that wish. */
bool work_limits_keep(work_limits *limits, run_context *run, gpu_limits *wishes, double now_s);

#endif

/* The oracle: it knows every frame to come and the cards' true curves, chooses anew each half second,
 * and lets 1% of frames be avoidably late. It shares no code with the controller that it judges. */
#ifndef PART_SIM_ORACLE_H
#define PART_SIM_ORACLE_H

#include "sim/experiment.h"

typedef struct {
    int step[CONTROL_MAX_CARDS];
    double share[CONTROL_MAX_CARDS];
    double speed, awake_w, busy_w; /* all cards together, above idle */
} oracle_plan;

typedef struct {
    oracle_plan *plans;
    int *plan_of_block;
    int block_frames, first_frame;
} oracle_schedule;

/* `work` has an entry for each frame of the load. The warm-up takes none of the allowance for late frames. */
bool oracle_solve(const experiment *setup, sim_card *const *cards, const double *work,
                  oracle_schedule *schedule, part_error *error);
const oracle_plan *oracle_plan_for(const oracle_schedule *schedule, int frame);
void oracle_free(oracle_schedule *schedule);

#endif

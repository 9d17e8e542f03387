/* Turns frames into an experiment's figures. */
#ifndef PART_SIM_TALLY_H
#define PART_SIM_TALLY_H

#include "sim/cluster.h"

/* Sums over the frames since a mark. */
typedef struct {
    double from_s, from_j, work;
    int frames, late, unavoidably_late;
    double mhz[CONTROL_MAX_CARDS], share[CONTROL_MAX_CARDS];
} tally;

tally tally_start(const sim_cluster *cluster);
void tally_count(tally *sum, const sim_cluster *cluster, const cluster_frame *frame);
sim_point tally_point(const tally *sum, const sim_cluster *cluster, int next_frame);

/* Fills in the result's figures of stability from the intervals between finished frames, which it sorts. */
void tally_stability(double *intervals_s, int count, double target_fps, sim_result *result);

#endif

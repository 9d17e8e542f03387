/* Nodes in lockstep: each renders a slice of every frame, and the frame ends when the slowest has. */
#ifndef PART_SIM_CLUSTER_H
#define PART_SIM_CLUSTER_H

#include "sim/node.h"

/* The relative spread of a node's slice about an even one. It is new for each frame. */
static const double SLICE_SPREAD = 0.02;

typedef struct {
    const experiment *setup;
    int count;
    sim_node *nodes;
    double *work, *heaviest_work; /* for each frame: the mean slice, and the heaviest */
    double now_s;
} sim_cluster;

typedef struct {
    double end_s, work;
    bool late, unavoidable; /* unavoidable: it would be late at full speed too */
} cluster_frame;

/* The nodes have no governors yet. Needs cluster_close even if it fails. */
bool cluster_open(sim_cluster *cluster, const experiment *setup, sim_blur blur, part_error *error);
void cluster_close(sim_cluster *cluster);

cluster_frame cluster_play_frame(sim_cluster *cluster, int index);
void cluster_wait_until(sim_cluster *cluster, double time_s);
double cluster_energy_j(const sim_cluster *cluster);

#endif

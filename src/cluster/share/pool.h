/* Decides each rank's share of a frame. It does no I/O and reads no clock.
 *
 * Without a target, or without every node's power, shares are such that all finish together. With both, they
 * go where the watts buy most, and move slowly, as each node's governor takes a new share for a change of
 * load. */
#ifndef PART_CLUSTER_SHARE_POOL_H
#define PART_CLUSTER_SHARE_POOL_H

#include "base/error.h"
#include "cluster/share/division.h"

typedef struct {
    bool can_work; /* set by the caller */
    node_model model;
    double share;
} pool_node;

typedef struct {
    pool_node *nodes;
    int count;
    double period_s; /* 0 for none; the caller may change it */
    bool goes_by_power;

    division_node *division;
    double rays; /* of a frame */
    double began_s, planned_s, changed_s;
} node_pool;

/* Freed even after a failure. */
bool pool_init(node_pool *pool, int count, part_error *error);
void pool_free(node_pool *pool);

/* Before each frame, with the last one's rays. At least one node can work. */
void pool_plan(node_pool *pool, double rays, double now_s);
/* A node that delivered nothing of what it was given has 0 rays. */
void pool_observe(node_pool *pool, int node, double rays, double busy_s, double lag_s);
void pool_observe_idle(node_pool *pool, int node);

/* As seen, or else a guess. */
double pool_speed(const node_pool *pool, int node);

#endif

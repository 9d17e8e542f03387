/* Divides a load among nodes so that one more ray costs the same on each, and chooses which of them rest. */
#ifndef PART_CLUSTER_SHARE_DIVISION_H
#define PART_CLUSTER_SHARE_DIVISION_H

#include "cluster/share/node.h"

typedef struct {
    const node_curve *curve; /* with power; NULL for a node that cannot work */
    bool works;              /* now, and afterwards as it should */
    double speed;            /* its part of the load, afterwards */
} division_node;

typedef struct {
    double speed;     /* rays a second */
    double allowed_w; /* above rest; if that does not pay for the speed, the most rays win */
    bool may_rest;    /* otherwise nodes are only woken */
} division_demand;

typedef enum { DIVISION_MET, DIVISION_SHORT_OF_WATTS, DIVISION_SHORT_OF_SPEED } division_outcome;

/* Changes the set of working nodes by one or a swap, and by more only while it falls short of speed. */
division_outcome division_choose(division_node *nodes, int count, const division_demand *demand);

#endif

/* Divides a load among nodes so that one more ray costs the same on each, and chooses which of them rest. */
#ifndef PART_CLUSTER_SHARE_DIVISION_H
#define PART_CLUSTER_SHARE_DIVISION_H

#include "cluster/share/node.h"

typedef struct {
    const node_curve *curve; /* with power; NULL for a node that cannot work */
    bool works;              /* now, and afterwards as it should */
    double speed;            /* its part of the load, afterwards */
} division_node;

/* Divides `speed`, in rays a second, or returns false if all nodes together cannot carry it. It changes the
 * set of working nodes by one or a swap, and by more only while the set falls short. */
bool division_choose(division_node *nodes, int count, double speed, bool may_rest);

#endif

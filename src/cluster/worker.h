/* Any rank but the coordinator. */
#ifndef PART_CLUSTER_WORKER_H
#define PART_CLUSTER_WORKER_H

#include "cluster/rank.h"

/* Renders what it is given until it is stopped, and returns why. Its own faults go to the coordinator. */
stop_cause worker_serve(cluster_rank *rank);

#endif

/* Puts the controller, or the oracle, in charge of every node of a cluster. */
#ifndef PART_SIM_GOVERNORS_H
#define PART_SIM_GOVERNORS_H

#include "sim/cluster.h"

bool govern_by_controller(sim_cluster *cluster, policy_kind policy, part_error *error);
bool govern_by_oracle(sim_cluster *cluster, part_error *error);

/* NULL if something else governs the node. */
const controller *governing_controller(const sim_node *node);

#endif

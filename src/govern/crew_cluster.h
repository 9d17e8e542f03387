/* What a governor does for a program that is a rank of a cluster. For any other, it only keeps the target. */
#ifndef PART_GOVERN_CREW_CLUSTER_H
#define PART_GOVERN_CREW_CLUSTER_H

#include "govern/crew.h"

/* Before a decision: the run's target, or the lower rate that the cluster's budget buys. */
void crew_set_rate(frame_crew *crew, const client_link *link);
/* After it: what the cards draw, and what they would draw under other loads. */
void crew_tell_cluster(frame_crew *crew, client_link *link, double now_s);

#endif

/* Keeps a rank's idea of the coordinator's time. It measures only its parent's clock, and is told with each
 * round how that one stands to the coordinator's, so no rank is asked the time by more than its children. */
#ifndef PART_CLUSTER_SYNC_TIMEKEEPER_H
#define PART_CLUSTER_SYNC_TIMEKEEPER_H

#include "cluster/post/courier.h"
#include "cluster/sync/clock_fit.h"

typedef struct {
    clock_map to_coordinator;
    int source; /* the rank whose clock is measured, or -1 */
    clock_map source_to_coordinator;
    clock_fit fit;
    double asked_s;
    bool awaits_answer;
} timekeeper;

timekeeper timekeeper_begin(int rank);
/* The two ends of what a parent tells its child. */
void timekeeper_pack(const timekeeper *keeper, const courier *post, packer *to);
void timekeeper_follow(timekeeper *keeper, const courier *post, int parent, unpacker *from);

/* Asks the time when that is due. */
void timekeeper_tend(timekeeper *keeper, courier *post);
/* For LETTER_TIME and LETTER_TIME_ANSWER. */
void timekeeper_handle(timekeeper *keeper, courier *post, letter *received);

#endif

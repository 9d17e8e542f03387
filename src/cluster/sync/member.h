/* A rank's part in the frame synchronisation. It hears of a round and passes the word on, wakes at the
 * release, and reports when it and all under it are done. Only the sleep just before a release blocks. */
#ifndef PART_CLUSTER_SYNC_MEMBER_H
#define PART_CLUSTER_SYNC_MEMBER_H

#include "cluster/sync/round.h"
#include "cluster/sync/timekeeper.h"

typedef enum { STOP_NOT_YET, STOP_FINISHED, STOP_FAILED, STOP_CUT_OFF, STOP_ORPHANED } stop_cause;
typedef enum { STAGE_DONE, STAGE_HELD, STAGE_RELEASED } round_stage;

typedef struct {
    courier *post;
    timekeeper time;
    double patience_s; /* with a silent coordinator */
    stop_cause stop;

    /* Of the latest round. */
    round_order order;
    round_payload brief;
    round_stage stage;
    round_record own;
    int parent;     /* -1 if the round has not come down the tree, or its report has gone up */
    int awaited;    /* children that have yet to report */
    bool is_called; /* the coordinator wants its report directly */
    ARRAY(round_record) gathered;

    double heard_s, interval_s; /* of rounds, on this rank's own clock */
    double silent_s, knock_at_s, looked_s;
} sync_member;

void sync_member_init(sync_member *member, courier *post, double patience_s);
void sync_member_free(sync_member *member);

/* Every letter goes through here first. False if it is not one of the synchronisation's. */
bool sync_member_handle(sync_member *member, letter *received);
/* Call it between naps. */
void sync_member_tend(sync_member *member);
/* True once in each round, at the release. If that is nearer than the next look, it sleeps until then. */
bool sync_member_wakes(sync_member *member);
/* After the release. */
void sync_member_report(sync_member *member, round_payload report);

/* For the root: begins a round with the tree of which this rank is the first entry. */
void sync_member_lead(sync_member *member, const round_order *order, const round_entry *entries,
                      uint32_t count);

#endif

/* The coordinator's part in the frame synchronisation: it begins rounds, gathers the reports, and watches the
 * ranks that it waits for.
 *
 * A rank that is silent for a quarter of the deadline is called directly, which also bridges a broken branch
 * of the tree. At the deadline it is suspect, and left out until it answers. After LOST_DEADLINES it is lost
 * for good, and nothing from it is read again. */
#ifndef PART_CLUSTER_SYNC_ROOT_H
#define PART_CLUSTER_SYNC_ROOT_H

#include "cluster/sync/member.h"
#include "cluster/sync/tree.h"

typedef enum { SYNC_FLAT, SYNC_TREE, SYNC_TIMED, SYNC_KINDS } sync_kind;
extern const char *const SYNC_NAMES[SYNC_KINDS];

enum { LOST_DEADLINES = 20, LEAD_ROUNDS = 32 };

typedef struct {
    sync_kind kind;
    int fan_out;
    double deadline_s;
} sync_config;

typedef enum { PEER_ACTIVE, PEER_SUSPECT, PEER_LOST, PEER_LEFT } peer_state;

typedef struct {
    /* Set by the caller. */
    rank_place place;
    round_payload brief; /* for the next round */
    bool owes;           /* something besides its report, so it is watched */

    peer_state state;
    bool in_round, has_reported, was_called, awaits_answer;
    round_record record;
    double silent_s;
} sync_peer;

typedef struct {
    sync_member self; /* its caller wakes and reports it like any other rank's, through sync_root_report */
    sync_config config;
    int count;
    sync_peer *peers;
    tree_member *tree;
    round_entry *entries;

    double sent_s, release_s, looked_s;
    double lead_s; /* how long word of a round takes to reach everyone, with a margin */
    double reach_s[LEAD_ROUNDS];
    long reach_count;
    bool is_stopping;
} sync_root;

/* Freed even after a failure. */
bool sync_root_init(sync_root *root, courier *post, const sync_config *config, part_error *error);
void sync_root_free(sync_root *root);

/* The soonest that a round could be released. */
double sync_root_soonest_s(const sync_root *root);
/* Begins a round among the active ranks. Only a timed one can wait for `release_s`; the others begin at once.
 */
void sync_root_begin(sync_root *root, double release_s, const void *common, size_t common_bytes);
void sync_root_report(sync_root *root, round_payload report);
bool sync_root_all_reported(const sync_root *root);
/* Ends the round, and returns how far apart the ranks woke. */
double sync_root_end(sync_root *root);
/* Whether the rounds so far have measured the lead and every rank's clock. */
bool sync_root_is_warm(const sync_root *root);

/* Every letter goes through here first. False if it is the caller's to read. */
bool sync_root_handle(sync_root *root, letter *received);
/* Call it between naps. */
void sync_root_tend(sync_root *root);
/* Makes sure that the rank hears of the round before anything that is sent to it next. */
void sync_root_reach(sync_root *root, int rank);
void sync_root_cut_off(sync_root *root, int rank);

/* Tells every rank to end. Each has then left or is lost, once sync_root_all_gone. */
void sync_root_stop(sync_root *root, stop_cause cause);
bool sync_root_all_gone(const sync_root *root);

#endif

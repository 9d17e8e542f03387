/* Who reports to whom. Ranks are grouped by site, then rack, then host, so that a round crosses each slow
 * link as seldom as it can; at each of these levels, and among a host's ranks, a leader has at most `fan_out`
 * others under it. */
#ifndef PART_CLUSTER_SYNC_TREE_H
#define PART_CLUSTER_SYNC_TREE_H

#include <stdint.h>

enum { PLACE_SITE, PLACE_RACK, PLACE_HOST, PLACE_LEVELS };

typedef struct {
    uint64_t names[PLACE_LEVELS]; /* digests */
} rank_place;

/* A tree is a list in which each member is followed by all those under it. */
typedef struct {
    int rank;
    rank_place place;
    int span; /* itself and all under it */
} tree_member;

/* Orders the members and sets their spans. The first stays first, as the root. */
void tree_arrange(tree_member *members, int count, int fan_out);

#endif

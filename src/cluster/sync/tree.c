#include "cluster/sync/tree.h"

#include <stdbool.h>
#include <stdlib.h>

/* The root's own site, rack and host come first. */
static int compare(const void *left_member, const void *right_member, void *root_place) {
    const tree_member *left = left_member, *right = right_member;
    for (int level = 0; level < PLACE_LEVELS; level++) {
        uint64_t home = ((const rank_place *)root_place)->names[level];
        uint64_t one = left->place.names[level] ^ home, other = right->place.names[level] ^ home;
        if (one != other) return one < other ? -1 : 1;
    }
    return left->rank - right->rank;
}

/* Below the host, each rank is a group of its own. */
static int end_of_group(const tree_member *members, int first, int count, int level) {
    int end = first + 1;
    while (level < PLACE_LEVELS && end < count &&
           members[end].place.names[level] == members[first].place.names[level])
        end++;
    return end;
}

/* The first member leads all. They share every level above this one. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static void lead(tree_member *members, int count, int level, int fan_out) {
    int own_end = end_of_group(members, 0, count, level), groups = 0;
    if (own_end > 1) lead(members, own_end, level + 1, fan_out);
    for (int at = own_end; at < count; at = end_of_group(members, at, count, level)) groups++;
    for (int at = own_end, branches = fan_out; at < count; branches--) {
        int first = at, taken = (groups + branches - 1) / branches;
        for (int i = 0; i < taken; i++) at = end_of_group(members, at, count, level);
        groups -= taken;
        lead(members + first, at - first, level, fan_out);
    }
    members->span = count;
}

void tree_arrange(tree_member *members, int count, int fan_out) {
    qsort_r(members + 1, (size_t)count - 1, sizeof *members, compare, &members->place);
    lead(members, count, PLACE_SITE, fan_out);
}

/* What travels in a round of the frame synchronisation. The meaning of the payloads is the caller's. Times
 * are on the coordinator's clock. */
#ifndef PART_CLUSTER_SYNC_ROUND_H
#define PART_CLUSTER_SYNC_ROUND_H

#include "cluster/post/pack.h"

enum { ROUND_COMMON_BYTES = 256, ROUND_PAYLOAD_NUMBERS = 6 };

typedef struct {
    float numbers[ROUND_PAYLOAD_NUMBERS];
} round_payload;

/* The same for all ranks. */
typedef struct {
    uint32_t number;  /* from 1 */
    double release_s; /* UNKNOWN: on hearing of it */
    uint32_t common_bytes;
    uint8_t common[ROUND_COMMON_BYTES];
} round_order;

/* One rank's part of a round. A list of them is a tree, as in tree.h. */
typedef struct {
    uint32_t rank, span;
    round_payload brief;
} round_entry;

typedef struct {
    uint32_t rank;
    float clock_doubt_s; /* 0 on the coordinator's own clock; infinite until there is an estimate */
    double heard_s, woke_s;
    round_payload report;
} round_record;

_Static_assert(sizeof(round_entry) == 32 && sizeof(round_record) == 48, "both are packed as they are");

void round_order_pack(packer *to, const round_order *order);
void round_order_unpack(unpacker *from, round_order *order);

#endif

/* Letters between ranks: each of a kind, sealed if the run has a key, and waited for asleep. */
#ifndef PART_CLUSTER_POST_COURIER_H
#define PART_CLUSTER_POST_COURIER_H

#include "cluster/post/pack.h"
#include "cluster/post/seal.h"
#include "cluster/post/transport.h"

/* A change to any letter needs a new version. */
enum { PROTOCOL_VERSION = 1 };

typedef enum {
    /* Of the frame synchronisation. */
    LETTER_GO = 1, /* down the tree: a round begins */
    LETTER_DONE,   /* up the tree, or straight to the coordinator if it has called */
    LETTER_CALL,   /* from the coordinator to a silent rank, with that rank's part of the round */
    LETTER_ANSWER,
    LETTER_KNOCK, /* to a silent coordinator */
    LETTER_KNOCK_ANSWER,
    LETTER_TIME,
    LETTER_TIME_ANSWER,
    LETTER_STOP,
    LETTER_BYE,
    /* Of rendering. */
    LETTER_HELLO, /* the rank has loaded the scene */
    LETTER_FAULT, /* it cannot go on, and why */
    LETTER_WORK,  /* replaces the tiles that a rank has left to do */
    LETTER_TILES,
    LETTER_CURVE,
} letter_kind;

typedef struct {
    int from;
    letter_kind kind;
    unpacker body; /* valid until the next letter is received */
} letter;

/* Starts with `link` and `crowding` set, and the rest zero. */
typedef struct {
    transport *link;
    double crowding; /* ranks for each processor of this machine */
    run_seal *seal;
    uint8_t *latest;
    double stirred_s, expected_s; /* when there was last traffic, and when the caller expects a letter */
    uint64_t bytes_received, rejected_count;
    int rejected_from;
} courier;

/* Leaves the transport open. */
void courier_free(courier *post);

packer letter_begin(letter_kind kind);
/* Takes the letter's memory. */
void courier_send(courier *post, int to, packer *contents);
void courier_send_bare(courier *post, int to, letter_kind kind);
/* False if none has come. One that fails authentication is counted, and dropped. */
bool courier_receive(courier *post, letter *received);

/* How long to sleep before looking again: briefly after any traffic, and around an expected letter. */
double courier_nap_s(const courier *post);

static inline double courier_now_s(const courier *post) { return post->link->now_s(post->link); }
static inline void courier_nap(const courier *post) { post->link->nap(post->link, courier_nap_s(post)); }

/* Time spent waiting for someone counts only while the waiter runs, so that its own stall blames nobody. */
double courier_step_s(const courier *post, double *looked_s);

#endif

/* Ranks in one process, with messages in one queue that a test can tamper with, and a clock that it moves. */
#ifndef PART_TESTS_PIGEONS_H
#define PART_TESTS_PIGEONS_H

#include "cluster/post/courier.h"

#include <stdlib.h>

enum { FLOCK_RANKS = 24 };

typedef struct {
    int from;
    transport_message message; /* its peer is the receiver */
    double due_s;
} pigeon;

typedef struct flock flock;

typedef struct {
    transport link;
    flock *all;
    double offset_s, drift;
} pigeon_loft;

struct flock {
    pigeon_loft lofts[FLOCK_RANKS];
    courier posts[FLOCK_RANKS];
    ARRAY(pigeon) flying;
    double now_s, latency_s;
    int sent_to[FLOCK_RANKS];
};

static inline void loft_send(transport *link, transport_message message) {
    flock *all = ((pigeon_loft *)link)->all;
    all->sent_to[message.peer]++;
    if (!ARRAY_PUSH(all->flying, (pigeon){link->rank, message, all->now_s + all->latency_s})) abort();
}

static inline bool loft_receive(transport *link, transport_message *message) {
    flock *all = ((pigeon_loft *)link)->all;
    for (size_t i = 0; i < all->flying.count; i++) {
        pigeon *bird = &all->flying.items[i];
        if (bird->message.peer != link->rank || bird->due_s > all->now_s) continue;
        *message = (transport_message){bird->from, bird->message.data, bird->message.size};
        ARRAY_REMOVE(all->flying, i);
        return true;
    }
    return false;
}

static inline double loft_now_s(transport *link) {
    const pigeon_loft *loft = (pigeon_loft *)link;
    return loft->offset_s + (1 + loft->drift) * loft->all->now_s;
}

static inline void loft_nap(transport *link, double seconds) { (void)link, (void)seconds; }

static inline void flock_begin(flock *all, int count) {
    *all = (flock){.now_s = 1};
    for (int rank = 0; rank < count; rank++) {
        all->lofts[rank] =
            (pigeon_loft){{rank, count, 0, loft_send, loft_receive, loft_now_s, loft_nap, NULL}, all, 0, 0};
        all->posts[rank] = (courier){.link = &all->lofts[rank].link, .crowding = 1};
    }
}

static inline void flock_end(flock *all) {
    for (size_t i = 0; i < all->flying.count; i++) free(all->flying.items[i].message.data);
    for (int rank = 0; rank < FLOCK_RANKS; rank++) courier_free(&all->posts[rank]);
    free(all->flying.items);
}

#endif

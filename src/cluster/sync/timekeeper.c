#include "cluster/sync/timekeeper.h"

#include <math.h>

enum { FIRST_TRIPS = 12 };
static const double ASK_EVERY_S = 0.25, GIVE_UP_AFTER_S = 1;

timekeeper timekeeper_begin(int rank) {
    return (timekeeper){.to_coordinator.doubt_s = rank == COORDINATOR ? 0 : INFINITY, .source = -1};
}

void timekeeper_pack(const timekeeper *keeper, const courier *post, packer *to) {
    pack_u64(to, post->link->clock_id);
    pack_bytes(to, &keeper->to_coordinator, sizeof keeper->to_coordinator);
}

/* After a change of parent, the old estimate serves until the new one is sound. */
static void revise(timekeeper *keeper) {
    if (keeper->fit.count < FIRST_TRIPS || !isfinite(keeper->source_to_coordinator.doubt_s)) return;
    clock_map to_source = clock_fit_solve(&keeper->fit);
    keeper->to_coordinator = clock_map_chain(&to_source, &keeper->source_to_coordinator);
}

void timekeeper_follow(timekeeper *keeper, const courier *post, int parent, unpacker *from) {
    bool shares_clock = unpack_u64(from) == post->link->clock_id;
    clock_map map;
    unpack_bytes(from, &map, sizeof map);
    if (from->failed || !isfinite(map.at_s + map.offset_s) || !(fabs(map.drift) < 0.5)) return;
    /* A rank that knows itself to be on the coordinator's clock has nothing to learn. */
    if (keeper->to_coordinator.doubt_s == 0) return;
    if (parent != keeper->source) *keeper = (timekeeper){.to_coordinator = keeper->to_coordinator};
    keeper->source = shares_clock ? -1 : parent;
    keeper->source_to_coordinator = map;
    if (shares_clock && isfinite(map.doubt_s)) keeper->to_coordinator = map;
    revise(keeper);
}

void timekeeper_tend(timekeeper *keeper, courier *post) {
    double now_s = courier_now_s(post);
    double wait_s = keeper->awaits_answer             ? GIVE_UP_AFTER_S
                    : keeper->fit.count < FIRST_TRIPS ? 0
                                                      : ASK_EVERY_S;
    if (keeper->source < 0 || (wait_s > 0 && now_s < keeper->asked_s + wait_s)) return;
    keeper->asked_s = now_s;
    keeper->awaits_answer = true;
    packer question = letter_begin(LETTER_TIME);
    pack_double(&question, now_s);
    courier_send(post, keeper->source, &question);
}

void timekeeper_handle(timekeeper *keeper, courier *post, letter *received) {
    double now_s = courier_now_s(post), asked_s = unpack_double(&received->body);
    if (received->kind == LETTER_TIME) {
        packer answer = letter_begin(LETTER_TIME_ANSWER);
        pack_double(&answer, asked_s);
        pack_double(&answer, now_s);
        courier_send(post, received->from, &answer);
        return;
    }
    double there_s = unpack_double(&received->body);
    if (received->body.failed || received->from != keeper->source || asked_s != keeper->asked_s ||
        !isfinite(there_s))
        return;
    keeper->awaits_answer = false;
    clock_fit_add(&keeper->fit, asked_s, there_s, now_s);
    revise(keeper);
}

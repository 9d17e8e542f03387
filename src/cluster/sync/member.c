#include "cluster/sync/member.h"

#include "base/number.h"

#include <stdlib.h>

static const double KNOCK_EVERY_S = 1, LAST_SLEEP_S = 1e-3, INTERVAL_GAIN = 0.2;

void sync_member_init(sync_member *member, courier *post, double patience_s) {
    *member = (sync_member){.post = post,
                            .time = timekeeper_begin(post->link->rank),
                            .patience_s = patience_s,
                            .parent = -1,
                            .knock_at_s = KNOCK_EVERY_S};
}

void sync_member_free(sync_member *member) { free(member->gathered.items); }

static double common_now_s(const sync_member *member) {
    return clock_map_there_s(&member->time.to_coordinator, courier_now_s(member->post));
}

/* At a steady rate, the next round is heard of sooner, and so the lead can be shorter. */
static void expect_next_round(sync_member *member) {
    double now_s = courier_now_s(member->post), interval_s = now_s - member->heard_s;
    member->interval_s +=
        INTERVAL_GAIN * (fmin(interval_s, 2 * member->interval_s + LAST_SLEEP_S) - member->interval_s);
    member->heard_s = now_s;
    member->post->expected_s = now_s + member->interval_s;
}

static void begin_round(sync_member *member, const round_order *order, round_payload brief) {
    if (order->number <= member->order.number) return;
    expect_next_round(member);
    member->order = *order;
    member->brief = brief;
    member->stage = STAGE_HELD;
    member->own = (round_record){.rank = member->post->link->rank,
                                 .clock_doubt_s = (float)member->time.to_coordinator.doubt_s,
                                 .heard_s = common_now_s(member)};
    member->parent = -1;
    member->awaited = 0;
    member->is_called = false;
    member->gathered.count = 0;
}

/* The last branches are the furthest away, so they hear first. */
static void pass_on(sync_member *member, const round_entry *entries, uint32_t count) {
    ARRAY(uint32_t) children = {0};
    for (uint32_t at = 1; at < count && ARRAY_PUSH(children, at);) at += entries[at].span;
    member->awaited = (int)children.count;
    while (children.count > 0) {
        const round_entry *child = &entries[children.items[--children.count]];
        packer go = letter_begin(LETTER_GO);
        round_order_pack(&go, &member->order);
        timekeeper_pack(&member->time, member->post, &go);
        pack_u32(&go, child->span);
        pack_bytes(&go, child, child->span * sizeof *child);
        courier_send(member->post, (int)child->rank, &go);
    }
    free(children.items);
}

void sync_member_lead(sync_member *member, const round_order *order, const round_entry *entries,
                      uint32_t count) {
    begin_round(member, order, entries->brief);
    pass_on(member, entries, count);
}

static void send_records(sync_member *member, int to, const round_record *others, size_t other_count) {
    packer done = letter_begin(LETTER_DONE);
    pack_u32(&done, member->order.number);
    pack_u32(&done, (uint32_t)other_count + 1);
    pack_bytes(&done, &member->own, sizeof member->own);
    pack_bytes(&done, others, other_count * sizeof *others);
    courier_send(member->post, to, &done);
}

static void send_what_is_due(sync_member *member) {
    if (member->stage != STAGE_DONE) return;
    if (member->is_called) send_records(member, COORDINATOR, NULL, 0);
    member->is_called = false;
    if (member->parent < 0 || member->awaited > 0) return;
    send_records(member, member->parent, member->gathered.items, member->gathered.count);
    member->parent = -1;
}

static bool is_own_tree(const transport *link, const round_entry *entries, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (entries[i].rank >= (uint32_t)link->size || entries[i].span < 1 || entries[i].span > count - i ||
            (entries[i].rank == (uint32_t)link->rank) != (i == 0))
            return false;
    return count > 0;
}

static void hear_go(sync_member *member, letter *go) {
    round_order order;
    round_order_unpack(&go->body, &order);
    if (go->body.failed || order.number < member->order.number) return;
    timekeeper_follow(&member->time, member->post, go->from, &go->body);
    uint32_t count = unpack_count(&go->body, sizeof(round_entry));
    round_entry *entries = calloc(count + 1, sizeof *entries);
    if (entries) unpack_bytes(&go->body, entries, count * sizeof *entries);
    if (entries && is_own_tree(member->post->link, entries, count)) {
        sync_member_lead(member, &order, entries, count);
        member->parent = go->from;
    }
    free(entries);
}

static void hear_call(sync_member *member, letter *call) {
    round_order order;
    round_payload brief;
    round_order_unpack(&call->body, &order);
    unpack_bytes(&call->body, &brief, sizeof brief);
    courier_send_bare(member->post, COORDINATOR, LETTER_ANSWER);
    if (call->body.failed || order.number == 0) return;
    begin_round(member, &order, brief);
    member->is_called |= order.number == member->order.number;
}

static void hear_done(sync_member *member, letter *done) {
    if (unpack_u32(&done->body) != member->order.number) return;
    uint32_t count = unpack_count(&done->body, sizeof(round_record));
    if (count == 0 || member->awaited == 0 || !ARRAY_RESERVE(member->gathered, count)) return;
    unpack_bytes(&done->body, member->gathered.items + member->gathered.count, count * sizeof(round_record));
    member->gathered.count += count;
    member->awaited--;
}

static void hear_stop(sync_member *member, letter *stop) {
    uint32_t cause = unpack_u32(&stop->body);
    member->stop = cause == STOP_FINISHED || cause == STOP_CUT_OFF ? (stop_cause)cause : STOP_FAILED;
    courier_send_bare(member->post, COORDINATOR, LETTER_BYE);
}

bool sync_member_handle(sync_member *member, letter *received) {
    bool is_from_top = received->from == COORDINATOR;
    if (is_from_top || received->kind == LETTER_GO) {
        member->silent_s = 0;
        member->knock_at_s = KNOCK_EVERY_S;
    }
    switch (received->kind) {
    case LETTER_GO: hear_go(member, received); break;
    case LETTER_DONE: hear_done(member, received); break;
    case LETTER_CALL:
        if (is_from_top) hear_call(member, received);
        break;
    case LETTER_STOP:
        if (is_from_top) hear_stop(member, received);
        break;
    case LETTER_TIME:
    case LETTER_TIME_ANSWER: timekeeper_handle(&member->time, member->post, received); break;
    default: return received->kind == LETTER_KNOCK_ANSWER;
    }
    send_what_is_due(member);
    return true;
}

void sync_member_tend(sync_member *member) {
    timekeeper_tend(&member->time, member->post);
    member->silent_s += courier_step_s(member->post, &member->looked_s);
    if (member->silent_s > member->patience_s && !member->stop) member->stop = STOP_ORPHANED;
    if (member->silent_s < member->knock_at_s) return;
    member->knock_at_s += KNOCK_EVERY_S;
    courier_send_bare(member->post, COORDINATOR, LETTER_KNOCK);
}

bool sync_member_wakes(sync_member *member) {
    if (member->stage != STAGE_HELD) return false;
    courier *post = member->post;
    const clock_map *map = &member->time.to_coordinator;
    if (is_known(member->order.release_s) && isfinite(map->doubt_s)) {
        double left_s = clock_map_here_s(map, member->order.release_s) - courier_now_s(post);
        if (left_s > LAST_SLEEP_S + 2 * courier_nap_s(post)) return false;
        post->link->nap(post->link, left_s);
    }
    member->own.woke_s = common_now_s(member);
    member->stage = STAGE_RELEASED;
    post->stirred_s = courier_now_s(post);
    return true;
}

void sync_member_report(sync_member *member, round_payload report) {
    member->own.report = report;
    member->stage = STAGE_DONE;
    send_what_is_due(member);
}

#include "cluster/sync/root.h"

#include "base/number.h"

#include <stdlib.h>

const char *const SYNC_NAMES[SYNC_KINDS] = {"flat", "tree", "timed"};

enum { WARM_ROUNDS = 6 };
static const double CALL_AFTER_DEADLINES = 0.25;
/* A rare stall is not worth a longer lead for every frame. */
static const double LEAD_QUANTILE = 0.85, LEAD_MARGIN = 1.25, LEAD_EXTRA_S = 1e-4;

bool sync_root_init(sync_root *root, courier *post, const sync_config *config, part_error *error) {
    size_t count = (size_t)post->link->size;
    *root = (sync_root){.config = *config,
                        .count = (int)count,
                        .peers = calloc(count, sizeof *root->peers),
                        .tree = calloc(count, sizeof *root->tree),
                        .entries = calloc(count, sizeof *root->entries)};
    sync_member_init(&root->self, post, INFINITY);
    return (root->peers && root->tree && root->entries) || FAIL_MEMORY(error);
}

void sync_root_free(sync_root *root) {
    sync_member_free(&root->self);
    free(root->peers);
    free(root->tree);
    free(root->entries);
}

double sync_root_soonest_s(const sync_root *root) {
    return courier_now_s(root->self.post) + (root->config.kind == SYNC_TIMED ? root->lead_s : 0);
}

void sync_root_begin(sync_root *root, double release_s, const void *common, size_t common_bytes) {
    int count = 0;
    for (int rank = 0; rank < root->count; rank++) {
        sync_peer *peer = &root->peers[rank];
        peer->in_round = peer->state == PEER_ACTIVE;
        peer->has_reported = peer->was_called = false;
        if (!peer->in_round) continue;
        peer->awaits_answer = false;
        peer->silent_s = 0;
        root->tree[count++] = (tree_member){rank, peer->place, 1};
    }
    if (root->config.kind != SYNC_FLAT) tree_arrange(root->tree, count, root->config.fan_out);
    for (int i = 0; i < count; i++)
        root->entries[i] =
            (round_entry){root->tree[i].rank, root->tree[i].span, root->peers[root->tree[i].rank].brief};
    bool is_timed = root->config.kind == SYNC_TIMED;
    root->looked_s = root->sent_s = courier_now_s(root->self.post);
    root->release_s = is_timed ? fmax(release_s, root->sent_s + root->lead_s) : root->sent_s;
    round_order order = {.number = root->self.order.number + 1,
                         .release_s = is_timed ? root->release_s : UNKNOWN,
                         .common_bytes = (uint32_t)common_bytes};
    if (common) memcpy(order.common, common, common_bytes);
    sync_member_lead(&root->self, &order, root->entries, (uint32_t)count);
}

static void take_record(sync_root *root, const round_record *record) {
    sync_peer *peer = record->rank < (uint32_t)root->count ? &root->peers[record->rank] : NULL;
    if (!peer || !peer->in_round || peer->state == PEER_LOST || !isfinite(record->heard_s + record->woke_s))
        return;
    peer->record = *record;
    peer->has_reported = true;
}

void sync_root_report(sync_root *root, round_payload report) {
    sync_member_report(&root->self, report);
    take_record(root, &root->self.own);
}

static bool report_is_due(const sync_peer *peer) {
    return peer->state == PEER_ACTIVE && peer->in_round && !peer->has_reported;
}

bool sync_root_all_reported(const sync_root *root) {
    for (int rank = 0; rank < root->count; rank++)
        if (report_is_due(&root->peers[rank])) return false;
    return true;
}

static void learn_lead(sync_root *root, double reach_s) {
    double recent_s[LEAD_ROUNDS];
    root->reach_s[root->reach_count++ % LEAD_ROUNDS] = reach_s;
    size_t count = root->reach_count < LEAD_ROUNDS ? (size_t)root->reach_count : LEAD_ROUNDS;
    memcpy(recent_s, root->reach_s, sizeof recent_s);
    root->lead_s =
        fmin(LEAD_MARGIN * quantile(recent_s, count, LEAD_QUANTILE) + LEAD_EXTRA_S, root->config.deadline_s);
}

double sync_root_end(sync_root *root) {
    double first_s = INFINITY, last_s = -INFINITY, heard_s = root->sent_s;
    bool clocks_are_known = true;
    for (const sync_peer *peer = root->peers; peer < root->peers + root->count; peer++) {
        if (!peer->has_reported) continue;
        clocks_are_known &= isfinite(peer->record.clock_doubt_s) != 0;
        first_s = fmin(first_s, peer->record.woke_s);
        last_s = fmax(last_s, peer->record.woke_s);
        heard_s = fmax(heard_s, peer->record.heard_s);
    }
    /* The first round also opens the connections. */
    if (clocks_are_known && root->self.order.number > 1 && root->count > 1)
        learn_lead(root, heard_s - root->sent_s);
    return clocks_are_known ? last_s - first_s : UNKNOWN;
}

bool sync_root_is_warm(const sync_root *root) { return root->count == 1 || root->reach_count >= WARM_ROUNDS; }

static void hear_done(sync_root *root, letter *done) {
    if (unpack_u32(&done->body) != root->self.order.number) return;
    for (uint32_t left = unpack_count(&done->body, sizeof(round_record)); left > 0; left--) {
        round_record record;
        unpack_bytes(&done->body, &record, sizeof record);
        take_record(root, &record);
    }
}

bool sync_root_handle(sync_root *root, letter *received) {
    sync_peer *peer = &root->peers[received->from];
    if (peer->state >= PEER_LOST) return true;
    /* Only these show that the rank also hears the coordinator. */
    if (received->kind == LETTER_ANSWER || received->kind == LETTER_DONE || received->kind == LETTER_TILES) {
        peer->state = PEER_ACTIVE;
        peer->silent_s = 0;
        peer->awaits_answer = false;
    }
    switch (received->kind) {
    case LETTER_DONE: hear_done(root, received); break;
    case LETTER_KNOCK: courier_send_bare(root->self.post, received->from, LETTER_KNOCK_ANSWER); break;
    case LETTER_TIME: timekeeper_handle(&root->self.time, root->self.post, received); break;
    case LETTER_BYE: peer->state = root->is_stopping ? PEER_LEFT : peer->state; break;
    default: return received->kind == LETTER_ANSWER;
    }
    return true;
}

static void call(sync_root *root, int rank) {
    sync_peer *peer = &root->peers[rank];
    packer contents = letter_begin(LETTER_CALL);
    round_order_pack(&contents, peer->in_round ? &root->self.order : &(round_order){0});
    pack_bytes(&contents, &peer->brief, sizeof peer->brief);
    courier_send(root->self.post, rank, &contents);
    peer->was_called = peer->awaits_answer = true;
}

void sync_root_reach(sync_root *root, int rank) {
    if (!root->peers[rank].was_called && !root->peers[rank].has_reported) call(root, rank);
}

static void send_stop(sync_root *root, int rank, stop_cause cause) {
    packer stop = letter_begin(LETTER_STOP);
    pack_u32(&stop, cause);
    courier_send(root->self.post, rank, &stop);
}

void sync_root_cut_off(sync_root *root, int rank) {
    root->peers[rank].state = PEER_LOST;
    if (!root->is_stopping) send_stop(root, rank, STOP_CUT_OFF);
}

void sync_root_tend(sync_root *root) {
    double step_s = courier_step_s(root->self.post, &root->looked_s), deadline_s = root->config.deadline_s;
    bool is_under_way = root->looked_s > root->release_s + root->lead_s;
    for (int rank = 1; rank < root->count; rank++) {
        sync_peer *peer = &root->peers[rank];
        bool is_awaited = peer->state == PEER_SUSPECT || root->is_stopping ||
                          (is_under_way && (peer->owes || report_is_due(peer)));
        if (peer->state >= PEER_LOST || !is_awaited) continue;
        peer->silent_s += step_s;
        if (peer->silent_s > CALL_AFTER_DEADLINES * deadline_s && !peer->awaits_answer && !root->is_stopping)
            call(root, rank);
        if (peer->silent_s > deadline_s + root->lead_s) peer->state = PEER_SUSPECT;
        if (peer->silent_s > LOST_DEADLINES * deadline_s) sync_root_cut_off(root, rank);
    }
}

void sync_root_stop(sync_root *root, stop_cause cause) {
    for (int rank = 1; rank < root->count && !root->is_stopping; rank++)
        if (root->peers[rank].state != PEER_LOST) send_stop(root, rank, cause);
    root->is_stopping = true;
}

bool sync_root_all_gone(const sync_root *root) {
    for (int rank = 1; rank < root->count; rank++)
        if (root->peers[rank].state < PEER_LOST) return false;
    return true;
}

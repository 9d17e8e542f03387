/* The coordinator between frames: its letters, and the start and end of the job. */
#include "cluster/coordinator.h"

#include "base/number.h"

#include <stdlib.h>

enum { LETTERS_AT_ONCE = 64 };
static const double LONGEST_WARM_UP_S = 5, HURRIED_STOP_S = 0.2, LONGEST_PERIOD_S = 60;

static double now_s(const cluster_coordinator *top) { return courier_now_s(&top->rank->post); }

static void tell_loss(cluster_coordinator *top, int rank, const char *cause) {
    rank_account *account = &top->accounts[rank];
    if (!is_news(true, &account->loss_is_told)) return;
    notify(top->rank->config.warnings, "rank %d%s%s is lost%s: %s", rank, *account->hello.host ? " on " : "",
           account->hello.host, top->root.is_stopping ? "" : ", and the others take over its tiles", cause);
    if (top->config.lose) top->config.lose(top->config.context, rank);
}

static void cut_off(cluster_coordinator *top, int rank, const char *cause) {
    sync_root_cut_off(&top->root, rank);
    tell_loss(top, rank, cause);
}

static void hear_fault(cluster_coordinator *top, letter *received) {
    char cause[sizeof top->fault.message];
    unpack_text(&received->body, cause, sizeof cause);
    if (top->accounts[received->from].is_introduced)
        cut_off(top, received->from, cause);
    else if (top->fault.kind == ERROR_NONE)
        error_set(&top->fault, ERROR_INVALID, "rank %d: %s", received->from, cause);
}

static void take_curve(cluster_coordinator *top, int rank, const node_curve *curve, double period_s) {
    top->pool.nodes[rank].model.curve = *curve;
    if (period_s > 0 && period_s < LONGEST_PERIOD_S) top->accounts[rank].target_period_s = period_s;
}

static void hear(cluster_coordinator *top, letter *received) {
    int rank = received->from;
    unpacker *body = &received->body;
    if (received->kind == LETTER_FAULT) hear_fault(top, received);
    if (received->kind == LETTER_HELLO && !top->is_assembled) {
        hello_unpack(body, &top->accounts[rank].hello);
        top->accounts[rank].is_introduced = true;
    }
    if (received->kind == LETTER_CURVE) {
        node_curve curve = curve_unpack(body);
        double period_s = unpack_double(body);
        if (!body->failed) take_curve(top, rank, &curve, period_s);
    }
    if (received->kind == LETTER_TILES && top->canvas) {
        parcel_label label;
        body->failed = !parcel_unpack(&top->rank->parcels, body, top->canvas, &label);
        if (!body->failed) coordinator_take_tiles(top, rank, &label);
    }
    if (body->failed) cut_off(top, rank, "it sent a message that makes no sense");
}

static void work(cluster_coordinator *top) {
    cluster_rank *rank = top->rank;
    rank_follow(rank, &top->root.self);
    for (parcel_label label; hand_collect(&rank->hand, &label);)
        coordinator_take_tiles(top, COORDINATOR, &label);
    if (rank_advance(rank, &top->root.self)) sync_root_report(&top->root, rank_report(rank));
    node_curve curve;
    double period_s;
    if (liaison_read_curve(&rank->hand.governor, &curve, &period_s))
        take_curve(top, COORDINATOR, &curve, period_s);
}

void coordinator_attend(cluster_coordinator *top) {
    courier *post = &top->rank->post;
    int count = 0;
    if (!top->is_behind) rank_nap(top->rank);
    for (letter received; count < LETTERS_AT_ONCE && courier_receive(post, &received); count++)
        if (!sync_root_handle(&top->root, &received)) hear(top, &received);
    top->is_behind = count == LETTERS_AT_ONCE;
    if (top->is_assembled) work(top);
    /* A rank's answer may be among the letters that are still unread. */
    if (!top->is_behind) sync_root_tend(&top->root);
    for (int rank = 1; rank < top->root.count; rank++)
        if (top->root.peers[rank].state == PEER_LOST) tell_loss(top, rank, "it has stopped answering");
    top->is_given_up |= !top->config.tick(top->config.context);
}

bool coordinator_aside(cluster_coordinator *top, chore_job job, part_error *error) {
    chore work = {0};
    chore_start(&work, job);
    while (chore_is_running(&work)) coordinator_attend(top);
    return chore_finish(&work, error);
}

/* The coordinator's own fault comes first, since the others are likely to have the same. */
static bool await_loading(cluster_coordinator *top, part_error *error) {
    rank_account *own = &top->accounts[COORDINATOR];
    double waited_s = 0, looked_s = now_s(top);
    for (bool is_awaited = true; is_awaited;) {
        coordinator_attend(top);
        bool is_overdue = (waited_s += courier_step_s(&top->rank->post, &looked_s)) > top->config.timeout_s;
        if (is_overdue && !own->is_introduced)
            return FAIL(error, ERROR_TIMED_OUT, "the scene has not loaded in %g s; --timeout allows longer",
                        top->config.timeout_s);
        if (top->is_given_up) return FAIL(error, ERROR_SYSTEM, "interrupted before the first frame");
        if (!own->is_introduced && !chore_is_running(&top->rank->loading)) {
            if (!chore_finish(&top->rank->loading, error)) return false;
            own->hello = rank_introduce(top->rank);
            own->is_introduced = true;
        }
        if (own->is_introduced && !error_none_of(&top->fault, 1, error)) return false;
        is_awaited = false;
        for (int rank = 0; rank < top->root.count; rank++) {
            sync_peer *peer = &top->root.peers[rank];
            if (is_overdue && peer->owes && !top->accounts[rank].is_introduced && peer->state != PEER_LOST)
                cut_off(top, rank, "it has not loaded the scene within --timeout");
            is_awaited |= peer->owes = !top->accounts[rank].is_introduced && peer->state != PEER_LOST;
        }
    }
    return true;
}

static bool admit(cluster_coordinator *top, int rank, part_error *error) {
    const rank_hello *own = &top->accounts[COORDINATOR].hello, *hello = &top->accounts[rank].hello;
    if (strcmp(hello->version, own->version) != 0)
        return FAIL(error, ERROR_UNSUPPORTED, "rank %d on %s runs part-render %s, and rank 0 runs %s", rank,
                    hello->host, hello->version, own->version);
    if (!digest_equals(&hello->picture, &own->picture))
        return FAIL(error, ERROR_INVALID,
                    "rank %d on %s holds another scene than rank 0: its files or its options differ", rank,
                    hello->host);
    bool is_governed = hello->period_s > 0 && hello->period_s < LONGEST_PERIOD_S;
    if (top->config.budget_w > 0 && !is_governed)
        return FAIL(error, ERROR_INVALID,
                    "--budget needs a governor on every rank, and rank %d has none; add --target-fps", rank);
    top->root.peers[rank].place = hello->place;
    top->accounts[rank].target_period_s = is_governed ? hello->period_s : 0;
    return true;
}

static void warm_up(cluster_coordinator *top) {
    for (double end_s = now_s(top) + LONGEST_WARM_UP_S;
         !sync_root_is_warm(&top->root) && now_s(top) < end_s;) {
        sync_root_begin(&top->root, 0, NULL, 0);
        while (!sync_root_all_reported(&top->root)) coordinator_attend(top);
        sync_root_end(&top->root);
    }
}

bool coordinator_assemble(cluster_coordinator *top, cluster_rank *rank, const coordinator_config *config,
                          part_error *error) {
    int count = rank->post.link->size;
    top->rank = rank;
    top->config = *config;
    top->accounts = calloc((size_t)count, sizeof *top->accounts);
    if (!top->accounts) return FAIL_MEMORY(error);
    if (!pool_init(&top->pool, count, error) ||
        !sync_root_init(&top->root, &rank->post, &rank->config.sync, error))
        return false;
    top->can_attend = true;
    if (!await_loading(top, error)) return false;
    for (int i = 0; i < count; i++)
        if (top->accounts[i].is_introduced && !admit(top, i, error)) return false;
    if (rank->kit.device_count > 0 && !deal_init(&top->deal, &top->pool, &rank->kit.shape, error))
        return false;
    top->budget.budget_w = config->budget_w;
    bool has_cards = false;
    for (int i = 0; i < count; i++) has_cards |= top->accounts[i].hello.has_cards;
    if (config->budget_w > 0 && !has_cards)
        notify(rank->config.warnings, "no rank renders on a GPU, so --budget holds nothing");
    top->is_assembled = true;
    warm_up(top);
    return true;
}

void coordinator_stop(cluster_coordinator *top, bool finished, bool hurried) {
    if (!top->can_attend) return;
    top->canvas = NULL;
    if (top->is_assembled) hand_drop_work(&top->rank->hand);
    sync_root_stop(&top->root, finished ? STOP_FINISHED : STOP_FAILED);
    double end_s = hurried ? now_s(top) + HURRIED_STOP_S : INFINITY;
    while (!sync_root_all_gone(&top->root) && now_s(top) < end_s) coordinator_attend(top);
}

void coordinator_free(cluster_coordinator *top) {
    deal_free(&top->deal);
    pool_free(&top->pool);
    sync_root_free(&top->root);
    free(top->accounts);
    free(top->figures.spread_s.items);
    free(top->figures.interval_s.items);
}

int coordinator_lost_count(const cluster_coordinator *top) {
    int count = 0;
    for (int rank = 0; rank < top->root.count; rank++) count += top->root.peers[rank].state == PEER_LOST;
    return count;
}

double coordinator_energy_j(const cluster_coordinator *top) {
    double energy_j = 0;
    bool has_cards = false;
    for (const rank_account *each = top->accounts; each < top->accounts + top->root.count; each++) {
        const rank_account *first = top->accounts; /* ranks that share cards count them once */
        while (each->hello.has_cards && first->hello.hardware != each->hello.hardware) first++;
        if (each->hello.has_cards && first == each) energy_j += each->energy_j, has_cards = true;
    }
    return has_cards ? energy_j : UNKNOWN;
}

bool coordinator_remember(const cluster_coordinator *top, checkpoint *saved) {
    saved->nodes.count = saved->tile_rays.count = 0;
    if (!ARRAY_RESERVE(saved->nodes, top->pool.count) ||
        !ARRAY_RESERVE(saved->tile_rays, top->deal.tile_count))
        return false;
    for (int rank = 0; rank < top->pool.count; rank++)
        saved->nodes.items[saved->nodes.count++] =
            (remembered_node){top->accounts[rank].hello.hardware, top->pool.nodes[rank].model};
    for (int tile = 0; tile < top->deal.tile_count; tile++)
        saved->tile_rays.items[saved->tile_rays.count++] = top->deal.cost[tile];
    return true;
}

void coordinator_recall(cluster_coordinator *top, const checkpoint *saved) {
    for (int rank = 0; rank < top->pool.count; rank++) {
        const rank_account *account = &top->accounts[rank];
        node_model *model = &top->pool.nodes[rank].model;
        for (size_t i = 0; i < saved->nodes.count; i++)
            if (saved->nodes.items[i].hardware == account->hello.hardware)
                *model = saved->nodes.items[i].model;
        if (account->target_period_s == 0) model->curve = (node_curve){0};
    }
    if (saved->tile_rays.count == (size_t)top->deal.tile_count)
        memcpy(top->deal.cost, saved->tile_rays.items, saved->tile_rays.count * sizeof *top->deal.cost);
}

/* The coordinator during one frame. */
#include "cluster/coordinator.h"

#include "base/number.h"

#include <stdlib.h>

enum { MAX_LISTED_FRAMES = 1 << 20 };
static const double OBSERVE_EVERY_S = 0.1, LONGEST_PERIOD_S = 60;
/* A governed rank is slow on purpose, so it is helped only if the frame would otherwise be very late. */
static const double HELP_AFTER_PERIODS = 1.5, LATE_PERIODS = 1.05, HELD_FOR_S = 2, UNDER_IDLE_FOR_S = 4.5;

typedef struct {
    cluster_coordinator *top;
    frame_observer observer;
    double observed_s;
    bool is_given_up;
    int left_count;
    double barren_s; /* since a tile last came */
} frame_wait;

static double now_s(const cluster_coordinator *top) { return courier_now_s(&top->rank->post); }
static bool renders(const cluster_coordinator *top) { return top->deal.tile_count > 0; }

static bool attend(frame_wait *wait) {
    cluster_coordinator *top = wait->top;
    coordinator_attend(top);
    if (now_s(top) < wait->observed_s + OBSERVE_EVERY_S) return true;
    wait->observed_s = now_s(top);
    bool is_barren =
        top->canvas && top->deal.left_count == wait->left_count && wait->observed_s > top->root.release_s;
    wait->barren_s = is_barren ? wait->barren_s + OBSERVE_EVERY_S : 0;
    wait->left_count = top->deal.left_count;
    double done = top->canvas ? 1 - (double)top->deal.left_count / top->deal.tile_count : 0;
    wait->is_given_up = !wait->observer.report(wait->observer.context, done);
    return !wait->is_given_up && wait->barren_s <= top->config.timeout_s;
}

void coordinator_take_tiles(cluster_coordinator *top, int rank, const parcel_label *label) {
    if (!top->canvas || label->round != top->root.self.order.number) return;
    for (int i = 0; i < label->count; i++) {
        if (!deal_accept(&top->deal, rank, label->tiles[i], (double)label->rays[i])) continue;
        if (rank == COORDINATOR)
            tile_copy(&top->rank->hand.image, label->tiles[i], top->canvas);
        else
            parcel_place(&top->rank->parcels, label, i, top->canvas);
        top->accounts[rank].rays += (double)label->rays[i];
        top->whole_s = now_s(top);
    }
    deal_note_delivery(&top->deal, rank, label->busy_s, now_s(top));
    double *lag_s = &top->accounts[rank].first_lag_s;
    if (top->deal.ranks[rank].left_count == 0)
        *lag_s = known_or(*lag_s, now_s(top) - top->deal.began_s - label->busy_s);
}

static bool has_devices(const cluster_coordinator *top, int rank) {
    return top->root.peers[rank].state < PEER_LOST &&
           (rank != COORDINATOR || !hand_has_failed(&top->rank->hand));
}

/* A rank whose device hangs gets tiles only if there is no other. Returns whether any can work. */
static bool find_workers(cluster_coordinator *top) {
    bool any = false;
    for (int pass = 0; pass < 2 && !any; pass++)
        for (int rank = 0; rank < top->root.count; rank++)
            any |= top->pool.nodes[rank].can_work = has_devices(top, rank) &&
                                                    top->root.peers[rank].state == PEER_ACTIVE &&
                                                    (pass == 1 || !top->accounts[rank].is_stuck);
    return any;
}

static bool await_a_worker(frame_wait *wait, part_error *error) {
    cluster_coordinator *top = wait->top;
    if (wait->barren_s > top->config.timeout_s)
        return FAIL(error, ERROR_TIMED_OUT, "no device has finished a tile in %g s; --timeout allows longer",
                    top->config.timeout_s);
    while (!find_workers(top)) {
        bool may_return = false;
        for (int rank = 0; rank < top->root.count; rank++) may_return |= has_devices(top, rank);
        if (!may_return) return FAIL(error, top->rank->hand.fault.kind, "%s", top->rank->hand.fault.message);
        if (!attend(wait)) return false;
    }
    return true;
}

static double target_period_s(const cluster_coordinator *top) {
    double period_s = 0;
    for (int rank = 0; rank < top->root.count; rank++)
        if (top->root.peers[rank].state < PEER_LOST)
            period_s = fmax(period_s, top->accounts[rank].target_period_s);
    return period_s;
}

/* `gap_s` is the least time from one frame's last tile to the next one's release. */
static void deal_out(cluster_coordinator *top, double release_s, double gap_s) {
    top->pool.period_s = fmax(target_period_s(top), top->budget.period_s);
    pool_plan(&top->pool, deal_rays(&top->deal), now_s(top));
    deal_begin(&top->deal, release_s);
    for (int rank = 0; rank < top->root.count; rank++) {
        const pool_node *node = &top->pool.nodes[rank];
        tile_range places = top->deal.ranks[rank].first_range;
        top->accounts[rank].first_lag_s = UNKNOWN;
        top->root.peers[rank].brief = (round_payload){
            {[BRIEF_FIRST] = (float)places.first,
             [BRIEF_END] = (float)places.end,
             [BRIEF_BUDGET_PERIOD_S] = top->config.budget_w > 0 ? (float)top->pool.period_s : 0,
             [BRIEF_OVERHEAD_S] = (float)(gap_s + node->model.lag_s)}};
    }
}

static void send_work(cluster_coordinator *top, int rank) {
    packer work = letter_begin(LETTER_WORK);
    pack_u32(&work, top->root.self.order.number);
    if (rank == COORDINATOR) hand_drop_work(&top->rank->hand);
    for (tile_range places = deal_next_range(&top->deal, rank, 0); places.first < places.end;
         places = deal_next_range(&top->deal, rank, places.end)) {
        pack_bytes(&work, &places, sizeof places);
        if (rank == COORDINATOR) hand_add_work(&top->rank->hand, places);
    }
    if (rank == COORDINATOR || top->root.peers[rank].state == PEER_LOST) {
        free(work.bytes.items);
        return;
    }
    sync_root_reach(&top->root, rank);
    courier_send(&top->rank->post, rank, &work);
}

/* Returns false if no rank of this round could ever finish it. */
static bool redeal(cluster_coordinator *top) {
    bool has_hope = false;
    find_workers(top);
    for (int rank = 0; rank < top->root.count; rank++) {
        bool in_round = top->root.peers[rank].in_round;
        top->deal.ranks[rank].can_work = in_round && top->pool.nodes[rank].can_work;
        has_hope |= in_round && has_devices(top, rank);
    }
    deal_rescue(&top->deal, now_s(top));
    deal_balance(&top->deal, HELP_AFTER_PERIODS * fmax(top->pool.period_s, top->asked_period_s), now_s(top));
    for (int rank = 0; rank < top->root.count; rank++) {
        deal_rank *each = &top->deal.ranks[rank];
        top->root.peers[rank].owes = each->left_count > 0;
        if (each->has_news) send_work(top, rank);
        each->has_news = false;
    }
    if (is_news(hand_has_failed(&top->rank->hand) && has_hope, &top->accounts[COORDINATOR].loss_is_told))
        notify(top->rank->config.warnings, "rank 0 renders no more, and the others take over its tiles: %s",
               top->rank->hand.fault.message);
    return has_hope || top->deal.left_count == 0;
}

static void learn_from_ranks(cluster_coordinator *top) {
    top->asked_period_s = 0;
    double longest_s = 0;
    for (int rank = 0; rank < top->root.count; rank++) {
        const sync_peer *peer = &top->root.peers[rank];
        const float *report = peer->record.report.numbers;
        rank_account *account = &top->accounts[rank];
        if (!peer->has_reported) continue;
        account->energy_j = report[REPORT_ENERGY_J];
        account->cpu_s = report[REPORT_CPU_S];
        account->is_stuck = report[REPORT_IS_STUCK] != 0;
        /* Anything less is the budget's own period, which a governor follows with a delay. */
        if (top->config.budget_w == 0 || report[REPORT_PERIOD_S] > LATE_PERIODS * top->pool.period_s)
            top->asked_period_s = fmax(top->asked_period_s, fmin(report[REPORT_PERIOD_S], LONGEST_PERIOD_S));
        top->figures.clock_doubt_s = fmax(top->figures.clock_doubt_s, peer->record.clock_doubt_s);
        if (!renders(top)) continue;
        const deal_rank *dealt = &top->deal.ranks[rank];
        account->busy_s += dealt->busy_s;
        longest_s = fmax(longest_s, dealt->busy_s);
        if (dealt->rays > 0 || dealt->first_range.first < dealt->first_range.end)
            pool_observe(
                &top->pool, rank, dealt->rays, dealt->busy_s,
                known_or(account->first_lag_s, dealt->stirred_s - top->deal.began_s - dealt->busy_s));
        else
            pool_observe_idle(&top->pool, rank);
    }
    top->figures.rendering_s += longest_s;
}

/* A figure that finds no memory is left out. */
static void count_frame(cluster_coordinator *top, double spread_s, double drawing_s) {
    cluster_figures *figures = &top->figures;
    double period_s = fmax(top->config.period_s, top->pool.period_s);
    if (figures->frames++ < MAX_LISTED_FRAMES) {
        if (is_known(spread_s)) (void)ARRAY_PUSH(figures->spread_s, spread_s);
        if (figures->frames > 1) (void)ARRAY_PUSH(figures->interval_s, top->whole_s - figures->ended_s);
    }
    figures->ended_s = top->whole_s;
    figures->drawing_s += drawing_s;
    figures->late_frames += period_s > 0 && top->whole_s - top->root.release_s > LATE_PERIODS * period_s;
}

static double amount_of(float number) { return number > 0 && number < 1e9F ? number : 0; }

/* A lost node's cards go on drawing what they last did. */
static void charge_budget(cluster_coordinator *top) {
    frame_bill bill = {.release_s = top->root.release_s};
    double target_s = target_period_s(top);
    for (int rank = 0; rank < top->root.count; rank++) {
        const sync_peer *peer = &top->root.peers[rank];
        if (peer->has_reported) {
            bill.work_j += amount_of(peer->record.report.numbers[REPORT_WORK_J]);
            top->accounts[rank].steady_w = amount_of(peer->record.report.numbers[REPORT_STEADY_W]);
        }
        const node_curve *curve = &top->pool.nodes[rank].model.curve;
        bill.steady_w += top->accounts[rank].steady_w;
        if (curve_has_power(curve)) bill.rest_w += fmin(curve->rest_w, top->accounts[rank].steady_w);
    }
    cluster_budget *budget = &top->budget;
    budget_charge(budget, &bill, target_s);
    top->figures.under_idle_s =
        budget->is_under_idle ? top->figures.under_idle_s + budget->paid_s - bill.release_s : 0;
    if (budget->period_s > LATE_PERIODS * target_s)
        top->figures.held_s += budget->paid_s - top->root.release_s;
    if (is_news(top->figures.held_s > HELD_FOR_S, &top->told_budget))
        notify(top->rank->config.warnings, "the budget of %g W holds the rate under %g fps", budget->budget_w,
               1 / target_s);
    if (is_news(top->figures.under_idle_s > UNDER_IDLE_FOR_S, &top->told_under_idle))
        notify(top->rank->config.warnings,
               "the budget of %g W cannot be met, as the cards draw %.0f W at rest; frames are slowed to one "
               "a second",
               budget->budget_w, bill.rest_w);
}

/* Returns whether the round came to its end. */
static bool run_round(frame_wait *wait, const frame_data *frame, render_image *canvas, double release_s,
                      double gap_s) {
    cluster_coordinator *top = wait->top;
    release_s = fmax(release_s, sync_root_soonest_s(&top->root));
    if (renders(top)) deal_out(top, release_s, gap_s);
    top->canvas = renders(top) ? canvas : NULL;
    sync_root_begin(&top->root, release_s, frame, sizeof *frame);
    bool goes_on = true;
    while (goes_on && (top->deal.left_count > 0 || !sync_root_all_reported(&top->root)))
        goes_on = attend(wait) && (!renders(top) || redeal(top));
    top->canvas = NULL;
    return goes_on;
}

frame_outcome coordinator_draw(cluster_coordinator *top, const frame_data *frame, render_image *canvas,
                               frame_observer observer, double *drawing_s, part_error *error) {
    frame_wait wait = {top, observer, .observed_s = now_s(top)};
    double soonest_s = sync_root_soonest_s(&top->root), lead_s = soonest_s - now_s(top);
    double gap_s = top->figures.frames > 0 ? soonest_s - top->whole_s : 0;
    double period_s = fmax(fmax(top->config.period_s, target_period_s(top)), top->asked_period_s);
    double release_s = pacer_next_start_s(&top->pace, fmax(soonest_s, top->budget.paid_s), period_s);
    if (top->figures.frames == 0) {
        top->figures.began_s = now_s(top);
        top->figures.first_bytes = top->rank->post.bytes_received;
    }
    while (top->root.config.kind != SYNC_TIMED && now_s(top) < release_s)
        if (!attend(&wait)) return FRAME_GIVEN_UP;
    do {
        if (wait.is_given_up || !await_a_worker(&wait, error))
            return wait.is_given_up ? FRAME_GIVEN_UP : FRAME_FAILED;
    } while (!run_round(&wait, frame, canvas, release_s, gap_s));
    if (!renders(top)) top->whole_s = now_s(top);
    *drawing_s = now_s(top) - top->root.release_s + fmax(lead_s, 0);
    learn_from_ranks(top);
    charge_budget(top);
    count_frame(top, sync_root_end(&top->root), *drawing_s);
    observer.report(observer.context, 1);
    return FRAME_WHOLE;
}

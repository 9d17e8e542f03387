#include "cluster/share/deal.h"

#include "base/number.h"

#include <stdlib.h>

enum { DELIVERED = -1, NOBODY = -1 };
static const double GUESSED_RAYS_PER_SAMPLE = 4;
static const double WAKE_AFTER = 2;  /* times the time allowed, a resting node helps too */
static const double PRIOR_S = 0.002; /* the weight of a rank's expected speed against what it shows */
static const double LEAST_GAIN_S = 0.002, LEAST_GAIN = 0.01; /* of the frame's time, from moving tiles */

bool deal_init(tile_deal *deal, const node_pool *pool, const frame_data *shape, part_error *error) {
    size_t count = (size_t)tiles_along(shape->width_px) * tiles_along(shape->height_px);
    *deal = (tile_deal){.pool = pool,
                        .ranks = calloc((size_t)pool->count, sizeof *deal->ranks),
                        .tile_count = (int)count,
                        .order = calloc(count, sizeof *deal->order),
                        .place_of = calloc(count, sizeof *deal->place_of),
                        .owner = calloc(count, sizeof *deal->owner),
                        .cost = calloc(count, sizeof *deal->cost)};
    if (!deal->ranks || !deal->order || !deal->place_of || !deal->owner || !deal->cost)
        return FAIL_MEMORY(error);
    split_scatter(deal->order, (uint32_t)count);
    for (uint32_t place = 0; place < count; place++) {
        deal->place_of[deal->order[place]] = place;
        deal->owner[place] = DELIVERED;
        deal->cost[place] = GUESSED_RAYS_PER_SAMPLE * shape->samples_per_pixel * TILE_SIDE_PX * TILE_SIDE_PX;
    }
    return true;
}

void deal_free(tile_deal *deal) {
    free(deal->ranks);
    free(deal->order);
    free(deal->place_of);
    free(deal->owner);
    free(deal->cost);
}

double deal_rays(const tile_deal *deal) {
    double rays = 0;
    for (int tile = 0; tile < deal->tile_count; tile++) rays += deal->cost[tile];
    return rays;
}

static double cost_at(const tile_deal *deal, int place) { return deal->cost[deal->order[place]]; }

static void set_owner(tile_deal *deal, int place, int rank) {
    int earlier = deal->owner[place];
    deal->owner[place] = rank;
    if (earlier != DELIVERED)
        deal->ranks[earlier].left_count--, deal->ranks[earlier].left_cost -= cost_at(deal, place);
    if (rank != DELIVERED)
        deal->ranks[rank].left_count++, deal->ranks[rank].left_cost += cost_at(deal, place);
}

void deal_begin(tile_deal *deal, double began_s) {
    double rays = deal_rays(deal), boundary = 0, dealt = 0;
    int last = deal->pool->count - 1, place = 0;
    while (last > 0 && deal->pool->nodes[last].share == 0) last--;
    deal->began_s = began_s;
    deal->left_count = deal->tile_count;
    for (int rank = 0; rank < deal->pool->count; rank++) {
        deal_rank *each = &deal->ranks[rank];
        *each = (deal_rank){
            .first_range.first = place, .speed = pool_speed(deal->pool, rank), .stirred_s = began_s};
        boundary = rank == last ? INFINITY : boundary + deal->pool->nodes[rank].share * rays;
        for (; place < deal->tile_count && dealt + cost_at(deal, place) / 2 <= boundary; place++) {
            deal->owner[place] = DELIVERED;
            set_owner(deal, place, rank);
            dealt += cost_at(deal, place);
        }
        each->first_range.end = place;
    }
}

bool deal_accept(tile_deal *deal, int rank, uint32_t tile, double rays) {
    int place = (int)deal->place_of[tile], owner = deal->owner[place];
    deal->ranks[rank].rays += rays;
    if (owner == DELIVERED) return false;
    set_owner(deal, place, DELIVERED);
    deal->ranks[owner].has_news |= owner != rank && deal->ranks[owner].left_count == 0;
    deal->cost[tile] = fmax(rays, 1);
    deal->left_count--;
    return true;
}

void deal_note_delivery(tile_deal *deal, int rank, double busy_s, double now_s) {
    deal->ranks[rank].busy_s = busy_s;
    deal->ranks[rank].stirred_s = now_s;
}

static double speed_of(const deal_rank *rank) {
    return (rank->rays + PRIOR_S * rank->speed) / (rank->busy_s + PRIOR_S);
}

/* Takes from the end of the giver's list, as far as whole tiles fit into `cost`. */
static void move(tile_deal *deal, int from, int to, double cost, double now_s) {
    for (int place = deal->tile_count - 1; place >= 0 && deal->ranks[from].left_count > 0; place--) {
        if (deal->owner[place] != from) continue;
        if ((cost -= cost_at(deal, place)) < 0) return;
        if (deal->ranks[to].left_count == 0) deal->ranks[to].stirred_s = fmax(now_s, deal->began_s);
        set_owner(deal, place, to);
        deal->ranks[from].has_news = deal->ranks[to].has_news = true;
    }
}

/* A resting node is woken only if there is no other. */
static double eagerness(const tile_deal *deal, int rank) {
    return deal->ranks[rank].can_work
               ? speed_of(&deal->ranks[rank]) * (deal->pool->nodes[rank].share > 0 ? 1 : 1e-9)
               : 0;
}

void deal_rescue(tile_deal *deal, double now_s) {
    int count = deal->pool->count;
    for (int from = 0; from < count; from++) {
        if (deal->ranks[from].can_work || deal->ranks[from].left_count == 0) continue;
        double total = 0, cost = deal->ranks[from].left_cost;
        int keenest = 0;
        for (int to = 0; to < count; to++) {
            total += eagerness(deal, to);
            if (eagerness(deal, to) > eagerness(deal, keenest)) keenest = to;
        }
        if (total == 0) return;
        for (int to = 0; to < count; to++)
            if (cost * eagerness(deal, to) / total >= 1)
                move(deal, from, to, cost * eagerness(deal, to) / total, now_s);
        move(deal, from, keenest, INFINITY, now_s);
    }
}

/* Negative if it is overdue by that much. */
static double time_left_s(const tile_deal *deal, int rank, double now_s) {
    const deal_rank *each = &deal->ranks[rank];
    double lag_s = each->rays > 0 ? 0 : deal->pool->nodes[rank].model.lag_s;
    return each->stirred_s + lag_s + each->left_cost / speed_of(each) - now_s;
}

void deal_balance(tile_deal *deal, double in_time_s, double now_s) {
    int helper = NOBODY, laggard = NOBODY;
    double left_s = 0;
    bool spares_resting = deal->pool->goes_by_power && now_s < deal->began_s + WAKE_AFTER * in_time_s;
    for (int rank = 0; rank < deal->pool->count; rank++) {
        bool rests = spares_resting && deal->pool->nodes[rank].share == 0;
        if (deal->ranks[rank].left_count > 0) {
            double own_s = time_left_s(deal, rank, now_s);
            if (fabs(own_s) > fabs(left_s)) left_s = own_s, laggard = rank;
        } else if (deal->ranks[rank].can_work && !rests &&
                   (helper == NOBODY || speed_of(&deal->ranks[rank]) > speed_of(&deal->ranks[helper]))) {
            helper = rank;
        }
    }
    double frame_s = now_s - deal->began_s + fabs(left_s);
    if (helper == NOBODY || laggard == NOBODY || frame_s < in_time_s) return;
    double helper_speed = speed_of(&deal->ranks[helper]);
    double gain_s =
        fabs(left_s) - 2 * deal->pool->nodes[helper].model.lag_s - fmax(LEAST_GAIN_S, LEAST_GAIN * frame_s);
    /* An overdue rank is taken to need as long again, and may never deliver at all. */
    double cost = left_s < 0 ? gain_s * helper_speed
                             : gain_s / (1 / helper_speed + 1 / speed_of(&deal->ranks[laggard]));
    if (left_s < 0 && cost < deal->ranks[laggard].left_cost / 8) return;
    if (cost > 0) move(deal, laggard, helper, cost, now_s);
}

tile_range deal_next_range(const tile_deal *deal, int rank, int from) {
    while (from < deal->tile_count && deal->owner[from] != rank) from++;
    int end = from;
    while (end < deal->tile_count && deal->owner[end] == rank) end++;
    return (tile_range){from, end};
}

/* A card's cost against its speed is convex above its knee, and below the knee it is cheapest to stay
 * there and do less. So for a given set of working cards, the cheapest plan for every total speed lies
 * on one walk that always takes the step with the fewest watts for the speed gained. */
#include "control/allocator.h"

#include "control/allowance.h"

static const double PART_TIME_STEP = 1.0 / 16;
static const double WAKING_COST = 0.01; /* keeps a card that barely pays from flickering on and off */
static const double SHORTFALL_COST = 1e3, CALL_ALL_ABOVE = 0.1;
static const double PACING_COST = 0.02; /* however slight, pacing holds up every light frame */
enum { ALL_SETS_UP_TO = 4 };

/* The rungs on a card's lower convex hull, from its knee up. */
typedef struct {
    int count, rung[LADDER_MAX_RUNGS];
    double slope[LADDER_MAX_RUNGS]; /* watts for each unit of speed, on the step to this rung */
} card_hull;

typedef struct {
    const card_terms *cards;
    int card_count;
    const frame_demand *demand;
    double work_per_s, deadline_s;
    card_hull hulls[CONTROL_MAX_CARDS];
    allocation best;
    double best_late_chance;
} search;

/* A point on a walk. `time` is the fraction of each frame's GPU time for which a card works. */
typedef struct {
    int step[CONTROL_MAX_CARDS];
    double time[CONTROL_MAX_CARDS];
    double speed, awake_w, busy_w, extra_cost;
} position;

static double slope_between(const card_offer *offer, int from, int to) {
    return (offer->busy_w[to] - offer->busy_w[from]) / (offer->speed[to] - offer->speed[from]);
}

static void build_hull(const card_terms *card, int highest_start, card_hull *hull) {
    const card_offer *offer = card->offer;
    int knee = card->pinned_rung < 0 ? 0 : card->pinned_rung,
        last = card->pinned_rung < 0 ? offer->count - 1 : knee;
    for (int rung = knee + 1; rung <= last; rung++)
        if (offer->busy_w[rung] * offer->speed[knee] <= offer->busy_w[knee] * offer->speed[rung]) knee = rung;
    /* A card pays its awake cost whatever its duty, so for a little way below the knee it is still
     * cheaper to slow down than to work part time. */
    int lowest = knee;
    while (card->pinned_rung < 0 && lowest > 0 && offer->speed[lowest - 1] < offer->speed[lowest] &&
           slope_between(offer, lowest - 1, lowest) >
               (1 - offer->awake_fraction) * offer->busy_w[lowest] / offer->speed[lowest])
        lowest--;
    if (card->pinned_rung < 0 && lowest > highest_start) lowest = highest_start;
    hull->count = 1;
    hull->rung[0] = lowest;
    hull->slope[0] = (1 - offer->awake_fraction) * offer->busy_w[lowest] / offer->speed[lowest];
    for (int rung = lowest + 1; rung <= last; rung++) {
        int *tip = &hull->rung[hull->count - 1];
        if (offer->speed[rung] <= offer->speed[*tip]) {
            *tip = rung; /* of equal rungs the highest, which leaves the card free to do better */
            continue;
        }
        while (hull->count > 1 &&
               slope_between(offer, hull->rung[hull->count - 1], rung) <= hull->slope[hull->count - 1])
            hull->count--;
        hull->slope[hull->count] = slope_between(offer, hull->rung[hull->count - 1], rung);
        hull->rung[hull->count++] = rung;
    }
}

static inline void add_card(const search *state, position *at, int card, double sign) {
    const card_offer *offer = state->cards[card].offer;
    int rung = state->hulls[card].rung[at->step[card]];
    at->speed += sign * at->time[card] * offer->speed[rung];
    at->awake_w += sign * offer->awake_fraction * offer->busy_w[rung];
    at->busy_w += sign * at->time[card] * (1 - offer->awake_fraction) * offer->busy_w[rung];
}

static void describe(const search *state, const position *at, allocation *plan) {
    plan->speed = at->speed;
    for (int card = 0; card < state->card_count; card++) {
        const card_offer *offer = state->cards[card].offer;
        if (!offer) continue;
        int rung = plan->rung[card] = state->hulls[card].rung[at->step[card]];
        plan->share[card] = at->time[card] * offer->speed[rung] / at->speed;
    }
}

/* What a position delivers within the allowance, as a cost; -INFINITY if that is all that is asked. */
static double allowance_cost(const search *state, const position *at) {
    const frame_demand *demand = state->demand;
    allocation plan;
    describe(state, at, &plan);
    double work = state->work_per_s * demand->period_s,
           unpaced = work / (work / at->speed + demand->overhead_s);
    allowed_duty duty = allowance_duty(demand->allowance, state->cards, state->card_count, &plan);
    double delivered = fmin(unpaced, least_duty(duty) * at->speed);
    if (delivered >= fmin(unpaced, state->work_per_s) && at->speed >= demand->min_speed) return -INFINITY;
    double loss =
        allowance_loss(state->cards, state->card_count, at->time, delivered / at->speed, work / delivered);
    if (duty.by_total * at->speed < unpaced) loss += PACING_COST;
    return SHORTFALL_COST - log(delivered) + loss + at->extra_cost;
}

/* Keeps the position if it is the best so far. Returns false once going faster cannot pay. */
static bool consider(search *state, const position *at) {
    const frame_demand *demand = state->demand;
    double cost = SHORTFALL_COST * (2 - at->speed / demand->min_speed), energy_cost = -INFINITY,
           late_chance = 1;
    if (demand->allowance) cost = allowance_cost(state, at);
    if (demand->allowance ? cost == -INFINITY : at->speed >= demand->min_speed) {
        energy_cost = log(at->awake_w + at->busy_w * state->work_per_s / at->speed) + at->extra_cost;
        late_chance = forecast_chance_above(demand->forecast, at->speed * state->deadline_s);
        cost = energy_cost + demand->late_price * late_chance;
    }
    if (cost < state->best.cost) {
        state->best.cost = cost;
        state->best_late_chance = late_chance;
        describe(state, at, &state->best);
    }
    return energy_cost < state->best.cost + 0.01;
}

static double next_slope(const search *state, const position *at, int card) {
    const card_hull *hull = &state->hulls[card];
    if (at->time[card] == 0) return INFINITY;
    if (at->time[card] < 1) return hull->slope[0];
    return at->step[card] + 1 < hull->count ? hull->slope[at->step[card] + 1] : INFINITY;
}

/* Returns whether some card works full time. */
static bool start_walk(const search *state, unsigned set, position *at) {
    bool full = false;
    for (int card = 0; card < state->card_count; card++) {
        const card_terms *terms = &state->cards[card];
        bool working = set & 1U << card;
        if (!terms->offer) continue;
        if (working != terms->was_working) at->extra_cost += WAKING_COST;
        if (!working) continue;
        at->time[card] = terms->full_time ? 1 : PART_TIME_STEP;
        full |= terms->full_time;
        add_card(state, at, card, 1);
    }
    return full;
}

/* The `time` that a card's own allowance leaves it at a step of its hull. */
static double most_time(const search *state, const position *at, int card, int step) {
    double duty = fmin(1, state->work_per_s / at->speed);
    return allowance_card_duty(state->demand->allowance, card, state->cards[card].offer,
                               state->hulls[card].rung[step]) /
           duty;
}

/* Under an allowance any point may be the best, and a card stops where its own part runs out. */
static void walk_allowed(search *state, unsigned set) {
    position at = {0};
    bool full = start_walk(state, set, &at);
    for (;;) {
        int next = -1;
        double least = INFINITY;
        for (int card = 0; card < state->card_count; card++) {
            double slope = next_slope(state, &at, card);
            if (slope >= least) continue;
            bool part_time = at.time[card] < 1;
            if (most_time(state, &at, card, at.step[card] + !part_time) <
                fmin(1, at.time[card] + PART_TIME_STEP / 4))
                continue;
            least = slope;
            next = card;
        }
        if (((full || next < 0) && !consider(state, &at)) || next < 0) return;
        double most = fmin(1, most_time(state, &at, next, 0));
        add_card(state, &at, next, -1);
        if (at.time[next] < 1)
            at.time[next] = full ? fmin(at.time[next] + PART_TIME_STEP, most) : most;
        else
            at.step[next]++;
        full |= at.time[next] == 1;
        add_card(state, &at, next, 1);
    }
}

static void walk(search *state, unsigned set) {
    position at = {0};
    bool full = start_walk(state, set, &at);
    double slopes[CONTROL_MAX_CARDS] = {INFINITY};
    for (int card = 0; card < state->card_count; card++) slopes[card] = next_slope(state, &at, card);
    for (;;) {
        int next = 0;
        for (int card = 1; card < state->card_count; card++) next = slopes[card] < slopes[next] ? card : next;
        bool last = slopes[next] == INFINITY;
        /* Unless some card works full time, the same shares describe a faster plan further on. */
        if (full && (last || at.speed >= state->demand->min_speed) && !consider(state, &at)) return;
        if (last) return;
        add_card(state, &at, next, -1);
        const card_hull *hull = &state->hulls[next];
        bool still_short =
            at.speed + state->cards[next].offer->speed[hull->rung[0]] <= state->demand->min_speed;
        if (at.time[next] < 1)
            at.time[next] = still_short || !full ? 1 : at.time[next] + PART_TIME_STEP;
        else
            at.step[next]++;
        full = true;
        add_card(state, &at, next, 1);
        slopes[next] = next_slope(state, &at, next);
    }
}

static void try_set(search *state, unsigned set) {
    double top_speed = 0;
    for (int card = 0; card < state->card_count; card++) {
        const card_hull *hull = &state->hulls[card];
        if (set & 1U << card) top_speed += state->cards[card].offer->speed[hull->rung[hull->count - 1]];
    }
    if (set && state->demand->allowance)
        walk_allowed(state, set);
    else if (set && top_speed >= state->demand->min_speed)
        walk(state, set);
}

static double knee_cost(const search *state, int card) {
    return state->hulls[card].slope[0] / (1 - state->cards[card].offer->awake_fraction);
}

/* With a few cards, every set is tried. With more, the sets next to the present one are: the best
 * resting card wakes, the worst working one rests, and one further change that differs each round. */
static void search_sets(search *state) {
    unsigned usable = 0, forced = 0, present = 0;
    int best_resting = -1, worst_working = -1, usable_count = 0;
    for (int card = 0; card < state->card_count; card++) {
        const card_terms *terms = &state->cards[card];
        if (!terms->offer) continue;
        usable_count++;
        usable |= 1U << card;
        forced |= (unsigned)(terms->full_time || terms->stays_awake) << card;
        present |= (unsigned)terms->was_working << card;
        int *extreme = terms->was_working ? &worst_working : &best_resting;
        if (*extreme < 0 || (knee_cost(state, card) > knee_cost(state, *extreme)) == terms->was_working)
            *extreme = card;
    }
    if (usable_count <= ALL_SETS_UP_TO) {
        for (unsigned set = usable; set; set = (set - 1) & usable)
            if ((set & forced) == forced) try_set(state, set);
    } else {
        unsigned round = state->demand->round, count = (unsigned)state->card_count;
        unsigned wake = best_resting < 0 ? 0 : 1U << best_resting,
                 rest = worst_working < 0 ? 0 : 1U << worst_working;
        unsigned changes[] = {0, wake, rest, (1U << round % count | 1U << round / count % count) & usable};
        for (int i = 0; i < COUNT_OF(changes); i++)
            if (i == 0 || changes[i]) try_set(state, (present ^ changes[i]) | forced);
        /* When that is not enough, or frames still look like being late, every card is called on. */
        if (state->best_late_chance > CALL_ALL_ABOVE && (present | wake) != usable) try_set(state, usable);
    }
    if (!isfinite(state->best.cost) && usable) walk(state, usable);
}

/* With the shares given, the only useful step is to speed up the card that finishes last. */
static void walk_fixed(search *state, const double *share) {
    position at = {0};
    for (;;) {
        int slowest = -1;
        double paces[CONTROL_MAX_CARDS] = {0};
        for (int card = 0; card < state->card_count; card++) {
            const card_offer *offer = state->cards[card].offer;
            if (!offer || share[card] <= 0) continue;
            paces[card] = offer->speed[state->hulls[card].rung[at.step[card]]] / share[card];
            if (slowest < 0 || paces[card] < paces[slowest]) slowest = card;
        }
        if (slowest < 0) return;
        at.awake_w = at.busy_w = 0;
        for (int card = 0; card < state->card_count; card++) {
            if (!state->cards[card].offer || paces[card] == 0) continue;
            at.time[card] = paces[slowest] / paces[card];
            add_card(state, &at, card, 1);
        }
        at.speed = paces[slowest];
        if (!consider(state, &at) || ++at.step[slowest] == state->hulls[slowest].count) return;
    }
}

allocation allocate(const card_terms *cards, int card_count, const frame_demand *demand) {
    search state = {.cards = cards,
                    .card_count = card_count,
                    .demand = demand,
                    .work_per_s = forecast_mean(demand->forecast) / demand->period_s,
                    .deadline_s = demand->period_s * LATE_BUDGETS * exp(-demand->margin),
                    .best.cost = INFINITY,
                    .best_late_chance = 1};
    for (int card = 0; card < card_count; card++)
        if (cards[card].offer)
            build_hull(&cards[card], allowance_steady_rung(demand->allowance, card, cards[card].offer),
                       &state.hulls[card]);
    if (demand->fixed_share)
        walk_fixed(&state, demand->fixed_share);
    else
        search_sets(&state);
    return isfinite(state.best.cost) ? state.best : allocate_flat_out(cards, card_count, demand->fixed_share);
}

allocation allocate_flat_out(const card_terms *cards, int card_count, const double *fixed_share) {
    allocation plan = {.cost = INFINITY};
    double total = 0, slowest_pace = INFINITY;
    for (int card = 0; card < card_count; card++) {
        const card_offer *offer = cards[card].offer;
        if (!offer) continue;
        plan.rung[card] = cards[card].pinned_rung < 0 ? offer->count - 1 : cards[card].pinned_rung;
        total += plan.share[card] = offer->speed[plan.rung[card]];
        if (fixed_share && fixed_share[card] > 0)
            slowest_pace = fmin(slowest_pace, plan.share[card] / fixed_share[card]);
    }
    bool fixed = fixed_share && isfinite(slowest_pace);
    for (int card = 0; card < card_count; card++)
        if (cards[card].offer) plan.share[card] = fixed ? fixed_share[card] : plan.share[card] / total;
    plan.speed = fixed ? slowest_pace : total;
    return plan;
}

double allocation_card_w(const allocation *plan, int card, const card_offer *offer, double work_per_s) {
    if (plan->share[card] <= 0) return 0;
    int rung = plan->rung[card];
    double duty = plan->share[card] * fmin(work_per_s, plan->speed) / offer->speed[rung];
    return offer->busy_w[rung] * (offer->awake_fraction + (1 - offer->awake_fraction) * duty);
}

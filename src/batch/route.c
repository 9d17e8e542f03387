#include "batch/route.h"

/* Round figures for the cards in data/cards: power falls steeply as far as the knee, and then slowly. */
static const double KNEE_DEPTH = 0.25, POWER_SLOPE_ABOVE_KNEE = 2, POWER_SLOPE_BELOW_KNEE = 0.7;
static const double FIRST_STRIDE = 0.004, STRIDE_GROWTH = 0.03, SLACK_STRIDE = 0.3, DEEPEST = 1.2;
static const double UTILIZATION_ERROR = 0.04, LEAST_UTILIZATION = 0.3, MOST_SLACK = 0.6;

/* By how much the logarithm of a typical card's power has fallen. */
static double usual_power_drop(double depth) {
    return POWER_SLOPE_ABOVE_KNEE * fmin(depth, KNEE_DEPTH) +
           POWER_SLOPE_BELOW_KNEE * fmax(0, depth - KNEE_DEPTH);
}

static double depth_of_power_drop(double drop) {
    double to_knee = usual_power_drop(KNEE_DEPTH);
    return fmin(drop, to_knee) / POWER_SLOPE_ABOVE_KNEE + fmax(0, drop - to_knee) / POWER_SLOPE_BELOW_KNEE;
}

/* A ceiling above the clock that the card holds, or a cap above what it draws while busy, does nothing. */
static double depth_of_rung(const route_card *card, int rung) {
    const card_ladder *ladder = &card->ladder;
    double busy_w = card->power_w / fmax(known_or(card->utilization, 1), LEAST_UTILIZATION);
    double seen = ladder->knob == KNOB_CAP ? busy_w : ladder->knob == KNOB_CEILING ? card->core_mhz : UNKNOWN;
    double top = ladder->rungs[ladder->count - 1];
    double drop = log((seen > 0 ? fmin(seen, top) : top) / ladder->rungs[rung]);
    return ladder->knob == KNOB_CAP ? depth_of_power_drop(drop) : drop;
}

/* Returns the largest slack: how much slower a card could go before the busiest one had to wait for it. Far
 * past its knee, that gains nothing. */
static double find_slacks(const route_card *cards, int card_count, double busiest, double *slacks) {
    double most = 0;
    for (int i = 0; i < card_count; i++) {
        double slack = known_or(log(busiest / cards[i].utilization), 0) - UTILIZATION_ERROR;
        slacks[i] = cards[i].ladder.count > 0 ? clamp(slack, 0, MOST_SLACK) : 0;
        most = fmax(most, slacks[i]);
    }
    return most;
}

static route_stop full_speed_stop(void) {
    route_stop stop = {.usual_power = 1};
    for (int i = 0; i < CONTROL_MAX_CARDS; i++) stop.setting[i] = UNKNOWN;
    return stop;
}

/* Each card takes its lowest rung within `critical_depth` plus its slack. */
static route_stop stop_at(const route_card *cards, int card_count, const double *slacks,
                          double critical_depth) {
    route_stop stop = full_speed_stop();
    int settable = 0;
    double full_w = 0, saved_w = 0;
    for (int i = 0; i < card_count; i++) {
        const route_card *card = &cards[i];
        double most = fmax(critical_depth, fmin(critical_depth + slacks[i], MOST_SLACK));
        double power_w = known_or(card->power_w, 1);
        int rung = 0;
        full_w += power_w;
        settable += card->ladder.count > 0;
        while (rung < card->ladder.count && depth_of_rung(card, rung) > most) rung++;
        double depth = rung < card->ladder.count ? depth_of_rung(card, rung) : 0;
        if (depth <= 0) continue;
        stop.setting[i] = card->ladder.rungs[rung];
        stop.depth += depth;
        saved_w += power_w * (1 - exp(-usual_power_drop(depth)));
        stop.critical_depth = fmax(stop.critical_depth, depth - slacks[i]);
    }
    stop.depth /= fmax(settable, 1);
    if (saved_w > 0) stop.usual_power -= saved_w / full_w;
    return stop;
}

void route_lay(batch_route *route, const route_card *cards, int card_count) {
    route->stops[FULL_SPEED] = full_speed_stop();
    route->count = 1;
    route->by_caps = false;
    double busiest = UNKNOWN;
    for (int i = 0; i < card_count; i++) {
        route->by_caps |= cards[i].ladder.knob == KNOB_CAP;
        busiest = fmax(busiest, cards[i].utilization);
    }
    route->utilization = busiest >= LEAST_UTILIZATION ? busiest : 1;
    double slacks[CONTROL_MAX_CARDS], depth = -find_slacks(cards, card_count, busiest, slacks);
    while (depth < DEEPEST && route->count < ROUTE_MAX_STOPS) {
        depth += FIRST_STRIDE + (depth < 0 ? -SLACK_STRIDE * depth : STRIDE_GROWTH * depth);
        route_stop stop = stop_at(cards, card_count, slacks, depth);
        if (stop.depth > route->stops[route->count - 1].depth) route->stops[route->count++] = stop;
    }
}

#include "batch/phase.h"

/* Until measured, a job is taken to be nearly all bound by the core clock, which is the careful guess. */
static const double RATE_SLOPE = 0.9, RATE_SPREAD = 0.3, RATE_SPREAD_BY_CAPS = 0.5, POWER_SPREAD = 0.8;
static const double SLACK_DOUBT = 0.25;            /* a card that seems to have time to spare may not */
static const double CAUTION = 0.5, OPTIMISM = 1.2; /* in standard deviations */
static const double PETTY_DOUBT = 0.006, MOST_HOPE = 0.02, LONGEST_STRIDE = 0.25;
static const double SCOUT_OPTIMISM = 3, PETTY_LOSS = 0.01, LEAST_SCOUTED_DOUBT = 0.025, WORTH_SCOUTING = 0.02;
static const double WORTH_MOVING = 0.002;
static const double PRICE_OF_TIME = 0.02; /* so that of two stops that are about as cheap, the faster wins */

void phase_start(batch_phase *phase, const route_card *cards, int card_count, double assumed_w,
                 double host_w) {
    batch_route *route = &phase->route;
    route_lay(route, cards, card_count);
    curve_prior rate = {.count = route->count,
                        .slope_spread = route->by_caps ? RATE_SPREAD_BY_CAPS : RATE_SPREAD};
    curve_prior power = {.count = route->count, .slope_spread = POWER_SPREAD};
    for (int i = 0; i < route->count; i++) {
        const route_stop *stop = &route->stops[i];
        rate.offsets[i] = -RATE_SLOPE * route->utilization * stop->critical_depth;
        rate.depths[i] = (1 - SLACK_DOUBT) * stop->critical_depth + SLACK_DOUBT * stop->depth;
        power.offsets[i] = log(stop->usual_power);
        power.depths[i] = stop->depth;
    }
    curve_start(&phase->rate, &rate);
    curve_start(&phase->power, &power);
    phase->assumed_w = assumed_w;
    phase->host_w = host_w;
}

double phase_loss(const batch_phase *phase, int stop) { return 1 - exp(curve_offset(&phase->rate, stop)); }

double phase_power_w(const batch_phase *phase, int stop) {
    double full_w = curve_is_known(&phase->power) ? exp(curve_level(&phase->power)) : phase->assumed_w;
    return full_w * exp(curve_offset(&phase->power, stop)) + phase->host_w;
}

static double careful_loss(const batch_phase *phase, int stop) {
    return 1 - exp(curve_offset(&phase->rate, stop) - CAUTION * curve_doubt(&phase->rate, stop, FULL_SPEED));
}

/* The logarithm of the energy for a unit of work. Doubt counts in a stop's favour, so that it gets tried. */
static double hopeful_cost(const batch_phase *phase, int stop, int present) {
    double power_doubt = curve_is_known(&phase->power) ? curve_doubt(&phase->power, stop, present) : 0;
    double doubt = hypot(curve_doubt(&phase->rate, stop, present), power_doubt);
    double hope = clamp(OPTIMISM * (doubt - PETTY_DOUBT), 0, MOST_HOPE);
    return log(phase_power_w(phase, stop)) - (1 + PRICE_OF_TIME) * curve_offset(&phase->rate, stop) - hope;
}

/* Far beyond what has been measured, the curves are guesses. */
static int last_stop_in_reach(const batch_phase *phase) {
    const batch_route *route = &phase->route;
    int deepest = route->count - 1;
    while (deepest > FULL_SPEED && !phase->rate.measured[deepest]) deepest--;
    int last = deepest + (deepest + 1 < route->count);
    while (last + 1 < route->count &&
           route->stops[last + 1].depth <= route->stops[deepest].depth + LONGEST_STRIDE)
        last++;
    return last;
}

phase_choice phase_choose(const batch_phase *phase, int present, double allowed_loss) {
    int best = FULL_SPEED, last = last_stop_in_reach(phase);
    double least = INFINITY;
    for (int stop = FULL_SPEED; stop <= last; stop++) {
        double cost = hopeful_cost(phase, stop, present) - (stop == present ? WORTH_MOVING : 0);
        if (cost >= least || (stop != FULL_SPEED && careful_loss(phase, stop) > allowed_loss)) continue;
        least = cost;
        best = stop;
    }
    phase_choice choice = {best, best};
    double most_gain = WORTH_MOVING, loss = careful_loss(phase, best);
    for (int stop = best + 1; stop <= last && stop <= best + 3; stop++) {
        double further = careful_loss(phase, stop);
        if (further <= allowed_loss) continue;
        double gain = (hopeful_cost(phase, best, best) - hopeful_cost(phase, stop, stop)) *
                      (allowed_loss - loss) / (further - loss);
        if (gain <= most_gain) continue;
        most_gain = gain + WORTH_MOVING;
        choice.beyond = stop;
    }
    return choice;
}

int phase_choose_scout(const batch_phase *phase, int within, double allowed_loss, double affordable_loss) {
    const route_stop *stops = phase->route.stops;
    double least_loss = phase_loss(phase, within) - 2 * curve_doubt(&phase->rate, within, FULL_SPEED);
    if (least_loss > allowed_loss / 2) return within;
    int scout = within;
    while (scout + 1 < phase->route.count && stops[scout + 1].depth <= stops[within].depth + LONGEST_STRIDE &&
           careful_loss(phase, scout + 1) <= affordable_loss)
        scout++;
    double doubt = curve_doubt(&phase->rate, scout, within);
    /* A job that has not yet been seen to follow the clock may not do so further down either. */
    double extra_loss = curve_offset(&phase->rate, within) - curve_offset(&phase->rate, scout);
    double luck = least_loss < PETTY_LOSS ? clamp(extra_loss, 0, SCOUT_OPTIMISM * doubt) : 0;
    bool may_fit = phase_loss(phase, scout) - SCOUT_OPTIMISM * doubt <= allowed_loss;
    bool pays =
        hopeful_cost(phase, scout, scout) - luck < hopeful_cost(phase, within, within) - WORTH_SCOUTING;
    return doubt > LEAST_SCOUTED_DOUBT && may_fit && pays ? scout : within;
}

int phase_choose_blindly(const batch_phase *phase, double allowed_loss) {
    const batch_route *route = &phase->route;
    int best = FULL_SPEED;
    for (int stop = 1; stop < route->count && !route->by_caps; stop++) {
        const route_stop *place = &route->stops[stop];
        if (1 - exp(-fmax(place->depth, place->critical_depth)) <= allowed_loss &&
            hopeful_cost(phase, stop, stop) < hopeful_cost(phase, best, best))
            best = stop;
    }
    return best;
}

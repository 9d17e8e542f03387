#include "control/response.h"

#include <string.h>

static const double PRIOR_LATEST_S = 0.5, GIVE_UP_TIMING_S = 1.2, READING_AGE_S = 0.1;
/* Clock against cap, until measured. Once a cap binds, the next ones may be below the knee, where a few
 * watts cost much clock; guessing too steep only makes the steps smaller. */
static const double CAP_EXPONENT = 0.6, BINDING_CAP_EXPONENT = 1.7;
static const double SAG_PROOF_S = 1;
static const double TIMED_STEP = 0.04, STRAY = 0.03;
/* Below this duty a driver may lower the clock by itself, so a low reading proves nothing. */
static const double LOADED_DUTY = 0.48;
static const double HELD_BACK = 0.05; /* some cards run a little under any ceiling */

static int top_rung(const card_response *response) { return response->ladder.count - 1; }

/* Straight lines, on log scales, through the rungs that have been seen; the prior's slope beyond them. */
static void interpolate(card_response *response) {
    const double *rungs = response->ladder.rungs, *seen = response->seen;
    int top = top_rung(response), above = top;
    response->clock[top] = known_or(seen[top], 1);
    for (int rung = top - 1, below = top; rung >= 0; rung--) {
        if (below > rung)
            for (below = rung; below >= 0 && !is_known(seen[below]);) below--;
        bool binding = response->clock[above] < (1 - STRAY) * response->clock[top];
        double exponent = response->ladder.knob != KNOB_CAP ? 1
                          : binding                         ? BINDING_CAP_EXPONENT
                                                            : CAP_EXPONENT;
        double slope = below < 0
                           ? exponent
                           : log(response->clock[above] / seen[below]) / log(rungs[above] / rungs[below]);
        response->clock[rung] =
            fmin(response->clock[above] * pow(rungs[rung] / rungs[above], slope), response->clock[rung + 1]);
        if (below == rung) above = rung;
    }
}

static void expect_clocks(card_response *response) {
    knob_kind knob = response->ladder.knob;
    if (knob == KNOB_CAP || knob == KNOB_OFFSET) {
        interpolate(response);
        return;
    }
    for (int rung = 0; rung < response->ladder.count; rung++) {
        double sag = rung == top_rung(response) ? 1 : response->sag;
        response->clock[rung] =
            knob == KNOB_NONE ? response->reach
                              : fmin(sag * response->ladder.rungs[rung] / response->max_mhz, response->reach);
    }
}

void response_init(card_response *response, const card_ladder *ladder, double max_mhz) {
    *response = (card_response){.ladder = *ladder,
                                .latest_s = PRIOR_LATEST_S,
                                .max_mhz = max_mhz,
                                .reach = 1,
                                .sag = 1,
                                .held.time_s = -INFINITY};
    if (ladder->knob == KNOB_NONE || ladder->count < 1) response->ladder = (card_ladder){KNOB_NONE, 1, {1}};
    if (ladder->knob == KNOB_CEILING && !(max_mhz > 0)) response->max_mhz = ladder->rungs[top_rung(response)];
    response->left_clock = response->stray_clock = UNKNOWN;
    response->strayed_s = -INFINITY;
    for (int rung = 0; rung < LADDER_MAX_RUNGS; rung++) response->seen[rung] = UNKNOWN;
    response->requests[0].time_s = -INFINITY;
    response->requests[0].rung = top_rung(response);
    response->request_count = 1;
    expect_clocks(response);
}

void response_request(card_response *response, double time_s, double value) {
    int rung = top_rung(response), before = response->requests[0].rung;
    while (rung > 0 && response->ladder.rungs[rung] > value) rung--;
    if (rung == before) return;
    clock_range range = response_range(response, time_s, time_s + response->latest_s);
    bool timed = range.high < 1.01 * range.low && fabs(response->clock[rung] / range.low - 1) > TIMED_STEP;
    response->left_clock = timed ? range.low : UNKNOWN;
    response->unmoved_s = 0;
    memmove(response->requests + 1, response->requests,
            sizeof response->requests - sizeof *response->requests);
    response->requests[0].time_s = time_s;
    response->requests[0].rung = rung;
    if (response->request_count < RESPONSE_HISTORY) response->request_count++;
}

/* Brackets the delay between the last reading of the old clock and the first of the new. */
static void time_request(card_response *response, double time_s, double clock) {
    double age_s = time_s - response->requests[0].time_s, left = response->left_clock;
    if (!is_known(left) || age_s <= 0) return;
    double progress = (clock - left) / (response->clock[response->requests[0].rung] - left);
    if (age_s > GIVE_UP_TIMING_S || !(progress > -0.4 && progress < 3)) {
        response->left_clock = UNKNOWN;
    } else if (progress < 0.4) {
        response->unmoved_s = age_s;
    } else {
        double soonest_s = fmax(0, response->unmoved_s - READING_AGE_S),
               gain = 1.0 / fmin(++response->delays_seen, 5);
        response->latest_s +=
            (age_s > response->latest_s ? fmax(gain, 0.6) : gain) * (age_s - response->latest_s);
        response->soonest_s +=
            (soonest_s < response->soonest_s ? fmax(gain, 0.6) : gain) * (soonest_s - response->soonest_s);
        response->left_clock = UNKNOWN;
    }
}

/* Readings dip between frames, so the card's reach is the highest of the last few. */
static void learn_reach(card_response *response, double clock) {
    response->readings[response->reading_count++ % RESPONSE_READINGS] = clock;
    if (response->reading_count == 2 * RESPONSE_READINGS) response->reading_count = RESPONSE_READINGS;
    if (response->reading_count < 3) return;
    response->top_measured = true;
    response->reach = clock;
    for (int i = 0; i < response->reading_count && i < RESPONSE_READINGS; i++)
        response->reach = fmax(response->reach, response->readings[i]);
}

/* A clock that falls short of its ceiling is first taken for all that the card can do. If a higher ceiling
 * then raises it at once, the card runs under whatever it is set to. */
static void learn_sag(card_response *response, double time_s, int rung, double clock, bool is_held_back) {
    const double *rungs = response->ladder.rungs;
    if (rung > response->held.rung && time_s < response->held.time_s + SAG_PROOF_S &&
        clock > (1 + HELD_BACK) * response->held.clock) {
        response->sag = response->held.clock * response->max_mhz / rungs[response->held.rung];
        response->held.time_s = -INFINITY;
    }
    if (rung == top_rung(response)) return;
    response->sag = clamp(clock * response->max_mhz / rungs[rung], response->sag, 1);
    if (!is_held_back || response->reading_count < 2) return;
    response->held.time_s = time_s;
    response->held.clock = clock;
    response->held.rung = rung;
}

static void learn_rung(card_response *response, int rung, double clock) {
    double *seen = response->seen;
    response->top_measured |= rung == top_rung(response);
    seen[rung] =
        is_known(seen[rung]) ? seen[rung] + (clock > seen[rung] ? 0.5 : 0.2) * (clock - seen[rung]) : clock;
    /* The load has changed if older readings now break the order. */
    for (int other = 0; other <= top_rung(response); other++)
        if (other < rung ? seen[other] > seen[rung] : seen[other] < seen[rung]) seen[other] = seen[rung];
}

/* The rungs that may be in force at some time in a span. */
static void find_rungs(const card_response *response, double from_s, double to_s, int *low, int *high) {
    *low = top_rung(response);
    *high = 0;
    for (int i = 0; i < response->request_count; i++) {
        double time_s = response->requests[i].time_s;
        int rung = response->requests[i].rung;
        if (time_s + response->soonest_s > to_s && i < response->request_count - 1) continue;
        if (rung < *low) *low = rung;
        if (rung > *high) *high = rung;
        if (time_s + response->latest_s <= from_s) break;
    }
}

void response_read(card_response *response, double time_s, double core_mhz, double duty) {
    if (!(core_mhz > 0)) return;
    if (!(response->max_mhz > 0) && duty >= LOADED_DUTY) response->max_mhz = core_mhz;
    double clock = core_mhz / response->max_mhz;
    if (!is_known(clock)) return;
    time_request(response, time_s, clock);
    int low, high;
    find_rungs(response, time_s + 1e-3, time_s + 1e-3, &low, &high);
    knob_kind knob = response->ladder.knob;
    bool settled = low == high && !is_known(response->left_clock), loaded = duty >= LOADED_DUTY;
    bool is_held_back =
        clock * response->max_mhz < (1 - HELD_BACK) * response->sag * response->ladder.rungs[low];
    if (knob == KNOB_CEILING && settled && loaded) learn_sag(response, time_s, low, clock, is_held_back);
    if (knob == KNOB_CAP || knob == KNOB_OFFSET) {
        bool plausible = loaded || clock > (1 - STRAY) * response->clock[low];
        if (settled && plausible && duty > 0) learn_rung(response, low, clock);
    } else if (settled && loaded && (low == top_rung(response) || is_held_back)) {
        learn_reach(response, clock);
    } else {
        response->reading_count = 0;
        response->reach = fmax(response->reach, clock);
    }
    expect_clocks(response);
    bool stray = clock > (1 + STRAY) * response->clock[high] ||
                 (!loaded && clock < (1 - STRAY) * response->clock[low]);
    response->stray_clock = stray ? clock : UNKNOWN;
    if (stray) response->strayed_s = time_s;
    response->dozes |= stray && duty > 0 && clock < response->clock[low];
}

clock_range response_range(const card_response *response, double from_s, double to_s) {
    int low, high;
    find_rungs(response, from_s, to_s, &low, &high);
    return (clock_range){fmin(response->clock[low], response->stray_clock),
                         fmax(response->clock[high], response->stray_clock)};
}

int response_slowest_rung(const card_response *response, double now_s) {
    int low, high;
    find_rungs(response, now_s, INFINITY, &low, &high);
    /* A card that its driver has slowed stays slow until it has been busy for a moment. */
    while (low > 0 && response->clock[low - 1] >= response->stray_clock) low--;
    return low;
}

int response_nearest_rung(const card_response *response, double clock) {
    const double *clocks = response->clock;
    int below = 0, above = top_rung(response);
    if (clock >= clocks[above]) return above;
    while (above - below > 1) *(clocks[(below + above) / 2] <= clock ? &below : &above) = (below + above) / 2;
    return clock - clocks[below] < clocks[above] - clock ? below : above;
}

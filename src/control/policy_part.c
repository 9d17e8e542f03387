/* The "part" policy: the cheapest plan under the learned models, moving no more often than it pays. */
#include "control/state.h"

static const double REST_AFTER_S = 3, CLEAR_GAIN = 0.04;
static const double NO_LOWERING_AFTER_CUT_S = 0.1, NO_PROBING_AFTER_CUT_S = 0.7;
/* The chance of a late frame that a probe may add: more at first, when there is most to learn. */
static const double EARLY_S = 7.5, EARLY_PROBE_RISK = 0.02, PROBE_RISK = 0.006;
static const double EARLY_HELD_SPEED = 0.6, HELD_SPEED = 0.9;

/* Returns whether any card is being probed. */
static bool place_probes(controller *control, card_terms *terms, const allocation *home,
                         const frame_demand *demand, double now_s) {
    bool probing = false;
    const load_forecast *forecast = &control->forecast;
    double capacity_s = demand->period_s * LATE_BUDGETS;
    bool early = now_s - control->first_frame_s < EARLY_S;
    double risk = forecast_chance_above(forecast, control->top_speed * capacity_s) +
                  (early ? EARLY_PROBE_RISK : PROBE_RISK);
    double needed = fmax(forecast_work_at_chance(forecast, risk) / capacity_s, demand->min_speed);
    /* With the target out of reach there is no deadline to keep, and the curves decide what the watts buy. */
    if (control->keeper.cause) needed = (early ? EARLY_HELD_SPEED : HELD_SPEED) * home->speed;
    /* Just after a jump, the load is not known well enough to go slower than it seems to need. */
    double spare =
        now_s - control->cut_s < NO_PROBING_AFTER_CUT_S && !early ? 0 : control->top_speed - needed;
    for (int i = 0; i < control->card_count; i++) {
        const card_offer *offer = terms[i].offer;
        if (offer && control->probes[i].rung >= 0)
            spare -= offer->speed[offer->count - 1] - offer->speed[control->probes[i].rung];
    }
    for (int i = 0; i < control->card_count; i++) {
        card_probe *probe = &control->probes[i];
        const card_offer *offer = terms[i].offer;
        if (!offer || (demand->fixed_share && demand->fixed_share[i] <= 0)) continue;
        double top = offer->speed[offer->count - 1];
        if (probe->rung >= 0) spare += top - offer->speed[probe->rung];
        double min_speed = demand->fixed_share ? needed * demand->fixed_share[i] : top - spare;
        probe_room room = {.rung = control->plan.rung[i],
                           .home_rung = home->rung[i],
                           .min_speed = min_speed,
                           .period_s = demand->period_s,
                           .early = early};
        if (probe_update(probe, &control->cards[i], &room, now_s))
            speed_model_expect_probe(&control->speeds, i, now_s);
        if (probe->rung < 0) continue;
        spare -= top - offer->speed[probe->rung];
        terms[i].pinned_rung = probe->rung;
        terms[i].full_time = true;
        probing = true;
    }
    return probing;
}

/* Handing work over costs energy, so a card is not rested for a small gain that may not last. */
static allocation delay_resting(controller *control, card_terms *terms, const allocation *best,
                                const frame_demand *demand, double now_s) {
    bool rests = false;
    for (int i = 0; i < control->card_count; i++)
        rests |= terms[i].offer && terms[i].was_working && best->share[i] == 0;
    if (!rests) control->busy_until_s = now_s;
    if (!rests || now_s > control->busy_until_s + REST_AFTER_S) return *best;
    for (int i = 0; i < control->card_count; i++) terms[i].stays_awake = terms[i].was_working;
    allocation awake = allocate(terms, control->card_count, demand);
    if (awake.cost < best->cost + CLEAR_GAIN) return awake;
    for (int i = 0; i < control->card_count; i++) terms[i].stays_awake = false;
    return *best;
}

allocation policy_part_plan(controller *control, const frame_demand *demand, double now_s) {
    card_terms terms[CONTROL_MAX_CARDS];
    int count = control->card_count;
    controller_terms(control, terms);
    allocation best = allocate(terms, count, demand);
    best = delay_resting(control, terms, &best, demand, now_s);
    if (control->config.advise_only || isfinite(control->guard.limit_speed))
        for (int i = 0; i < count; i++) control->probes[i].rung = -1;
    else if (place_probes(control, terms, &best, demand, now_s))
        best = allocate(terms, count, demand);

    /* Staying put is the alternative, though a probe moves its card and a resting card gets parked. */
    for (int i = 0; i < count; i++) {
        bool parks = best.share[i] == 0 && !terms[i].was_working && control->plan.rung[i] > best.rung[i] + 2;
        if (terms[i].pinned_rung < 0) terms[i].pinned_rung = parks ? best.rung[i] : control->plan.rung[i];
    }
    allocation kept = allocate(terms, count, demand);
    if (kept.cost <= best.cost + control->choice.worth_moving) return kept;

    for (int i = 0; i < count; i++)
        if (best.rung[i] > terms[i].pinned_rung ||
            (now_s - control->moved_s[i] >= control->choice.lower_after_s &&
             now_s - control->cut_s >= NO_LOWERING_AFTER_CUT_S))
            terms[i].pinned_rung = best.rung[i];
    return allocate(terms, count, demand);
}

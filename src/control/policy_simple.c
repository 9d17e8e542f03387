/* The "simple" policy, a baseline: each card's setting follows its present utilisation. */
#include "control/state.h"

static const double PERIOD_S = 0.5;

allocation policy_simple_plan(controller *control, const frame_demand *demand, double now_s) {
    card_terms terms[CONTROL_MAX_CARDS];
    controller_terms(control, terms);
    allocation flat_out = allocate_flat_out(terms, control->card_count, demand->fixed_share);
    for (int i = 0; i < control->card_count; i++) {
        const card_model *card = &control->cards[i];
        int top = card->offer.count - 1;
        terms[i].pinned_rung = now_s - control->moved_s[i] < PERIOD_S
                                   ? control->plan.rung[i]
                                   : (int)lround(clamp(known_or(card->utilization, card->duty), 0, 1) * top);
    }
    allocation plan = allocate_flat_out(terms, control->card_count, demand->fixed_share);
    bool overruled = plan.speed < control->guard.floor_speed && !isfinite(control->guard.limit_speed);
    return overruled ? flat_out : plan;
}

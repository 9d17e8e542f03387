/* The "paper" policy, the published one: from its forecast vector and its present power limit, PPO moves each
 * GPU's limit within a band around the default. One network serves every GPU. */
#include "control/state.h"

static const double BAND = 0.2, MOST_STEP = 0.1; /* of the default limit */
static const double MOVE_EVERY_S = 0.49;

/* A card without caps has its clock held to the same band. */
static double default_setting(const card_model *card) {
    const card_ladder *ladder = &card->response.ladder;
    double owners = ladder->rungs[ladder->count - 1];
    return ladder->knob == KNOB_CAP && card->rated_w > 0 ? card->rated_w : owners;
}

/* The lowest rung that is not below the level, or else the owner's setting. */
static int rung_at(const card_model *card, double level) {
    const card_ladder *ladder = &card->response.ladder;
    int rung = 0;
    while (rung < ladder->count - 1 && ladder->rungs[rung] < level * default_setting(card)) rung++;
    return rung;
}

static bool move_card(controller *control, int index, double *level) {
    const card_model *card = &control->cards[index];
    const card_ladder *ladder = &card->response.ladder;
    card_vector next = outlook_next_vector(control, index);
    double latency = forecast_mean(&control->forecast) / (control->split.speed * control->period_s);
    float action, observation[PAPER_OBSERVATIONS] = {
                      (float)(4 * (known_or(next.utilization, card->duty) - 0.8)),
                      (float)(4 * (known_or(next.power, 0.7) - 0.7)),
                      (float)(10 * (known_or(next.rate, 1) - 1)),
                      (float)clamp(8 * (latency - 0.9), -4, 4),
                      (float)((*level - 1) / BAND * 2 + 1),
                  };
    if (!method_act(&control->config.method, NETWORK_PAPER, index, observation, &action)) return false;
    double lowest = ladder->rungs[0] / default_setting(card),
           highest = ladder->rungs[ladder->count - 1] / default_setting(card);
    *level = clamp(clamp(*level + MOST_STEP * action, 1 - BAND, 1 + BAND), lowest, highest);
    return true;
}

allocation policy_paper_plan(controller *control, const frame_demand *demand, double now_s) {
    card_terms terms[CONTROL_MAX_CARDS];
    controller_terms(control, terms);
    bool due = now_s - control->chosen_s >= MOVE_EVERY_S;
    if (due) control->chosen_s = now_s;
    for (int i = 0; i < control->card_count; i++) {
        if (!terms[i].offer || control->cards[i].response.ladder.count < 2) continue;
        if (due && !move_card(control, i, &control->limit_level[i])) {
            controller_abandon_learned(control);
            return policy_part_plan(control, demand, now_s);
        }
        terms[i].pinned_rung = rung_at(&control->cards[i], control->limit_level[i]);
    }
    allocation plan = allocate_flat_out(terms, control->card_count, demand->fixed_share);
    const frame_guard *guard = &control->guard;
    if (plan.speed >= (isfinite(guard->limit_speed) ? guard->limit_speed : guard->floor_speed)) return plan;
    /* The guard overrules it, as far as the band goes. */
    for (int i = 0; i < control->card_count; i++)
        if (terms[i].pinned_rung >= 0) terms[i].pinned_rung = rung_at(&control->cards[i], 1 + BAND);
    return allocate_flat_out(terms, control->card_count, demand->fixed_share);
}

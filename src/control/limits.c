/* Turns the power budget and the temperature limit into an allowance, which plans and pacing keep to. */
#include "control/state.h"

static const double LEAST_W = 0.01, COMING_S = 0.2;
static const double CHECK_S = 1, CHECK_FRAMES = 15, TRUST_S = 0.6, NOISE_DOUBT = 0.02;
static const double UNREAD_SCALE = 1.15; /* makes the prior curve reach the card's rated power */
static const double BOOSTS_ABOVE = 0.45; /* duty at which a driver stops holding the clock down */
static const double HEAT_CREDIT_S = 0.3; /* heat is slow, so a few heavy frames need no wait */

void limits_init(limit_keeper *keeper) {
    *keeper = (limit_keeper){.work = UNKNOWN, .last_start_s = UNKNOWN, .last_end_s = UNKNOWN};
    for (int i = 0; i < CONTROL_MAX_CARDS; i++) keeper->heat[i] = THERMOSTAT_UNREAD;
}

bool limits_apply(const controller *control) {
    return has_power_limits(&control->config.limits) && control->config.policy != POLICY_STATIC;
}

static bool counts(const card_model *card) {
    return !card->dropped && (card->metered || card->temperature_c > 0);
}

static double heat_allowance_w(controller *control, int index, double elapsed_s) {
    const card_model *card = &control->cards[index];
    limit_keeper *keeper = &control->keeper;
    double max_c = control->config.limits.max_temperature_c, idle_w = power_model_idle_w(&card->power);
    if (!(max_c > 0) || card->dropped) return INFINITY;
    /* By the same reckoning as the pacing, so that an error in it cancels. */
    heat_reading reading = {.temperature_c = card->temperature_c,
                            .power_w = idle_w + (elapsed_s > 0 ? keeper->used_j[index] / elapsed_s : 0),
                            .rated_w = known_or(card->rated_w, card->offer.busy_w[card->offer.count - 1]),
                            .elapsed_s = elapsed_s};
    thermostat_update(&keeper->heat[index], &reading, max_c);
    double allowed_w = fmax(thermostat_allowed_w(&keeper->heat[index], max_c) - idle_w, LEAST_W);
    double *credit_j = &keeper->heat_credit_j[index];
    *credit_j = isfinite(allowed_w) ? clamp(*credit_j + allowed_w * elapsed_s - keeper->used_j[index], 0,
                                            HEAT_CREDIT_S * allowed_w)
                                    : 0;
    return allowed_w;
}

/* The highest that the card may be at before the next decision, unless its driver is holding it down. */
static double coming_clock(const controller *control, int index, double now_s) {
    const card_response *response = &control->cards[index].response;
    double clock = response_range(response, now_s, now_s + COMING_S).high;
    bool held_down = control->last_frame.seconds[index] > 0 && control->keeper.duty[index] < BOOSTS_ABOVE;
    return held_down ? known_or(response->stray_clock, clock) : clock;
}

/* Bad news is believed at once, and good news only if it lasts. No doubt goes beyond the card's rating. */
static double safe_factor(controller *control, int index, power_verdict verdict, double elapsed_s) {
    const card_model *card = &control->cards[index];
    double *safe = &control->keeper.safe_scale[index], wanted = verdict.scale * verdict.doubt, busy_w;
    double kept = card->check.count > 0 ? exp(-elapsed_s / TRUST_S) : 1;
    *safe = wanted + fmax(0, *safe - wanted) * kept;
    power_model_fill_busy_w(&card->power, &control->keeper.clock[index], 1, &busy_w);
    double rated_scale = (card->rated_w - power_model_idle_w(&card->power)) / busy_w;
    double factor = fmin(*safe, rated_scale) / verdict.scale;
    return factor > 1 + NOISE_DOUBT ? factor : 1;
}

void limits_update(controller *control, double now_s) {
    limit_keeper *keeper = &control->keeper;
    power_allowance *allowance = &keeper->allowance;
    double budget_w = control->config.limits.budget_w, idle_w = control->config.limits.other_w;
    double elapsed_s = known_or(now_s - control->decided_s, 0);
    double memory_s = fmax(CHECK_S, CHECK_FRAMES * control->frame_interval_s);
    for (int i = 0; i < control->card_count; i++) {
        const card_model *card = &control->cards[i];
        keeper->clock[i] = coming_clock(control, i, now_s);
        power_point now = {.clock = keeper->clock[i], .duty = keeper->duty[i]};
        power_verdict verdict = power_check_judge(&card->check, &card->power, now, memory_s);
        if (!is_known(card->power_w)) verdict = (power_verdict){UNREAD_SCALE, 1};
        allowance->scale[i] = counts(card) ? verdict.scale : 0;
        keeper->doubt[i] = budget_w > 0 ? safe_factor(control, i, verdict, elapsed_s) : 1;
        allowance->card_w[i] = heat_allowance_w(control, i, elapsed_s);
        keeper->used_j[i] = 0;
        if (counts(card)) idle_w += power_model_idle_w(&card->power);
    }
    allowance->total_w = budget_w > 0 ? fmax(budget_w - idle_w, LEAST_W) : INFINITY;
    control->status.limits.idle_w = idle_w;
}

bool limits_allow(const controller *control, const allocation *plan) {
    card_terms terms[CONTROL_MAX_CARDS];
    controller_terms(control, terms);
    double gpu_s = forecast_mean(&control->forecast) / plan->speed;
    return least_duty(allowance_duty(&control->keeper.allowance, terms, control->card_count, plan)) >=
           gpu_s / fmax(control->period_s, gpu_s + control->overhead_s);
}

const power_allowance *limits_for_planning(const controller *control, const allocation *flat_out) {
    const power_allowance *allowance = &control->keeper.allowance;
    if (!limits_apply(control) || control->forecast.frames == 0) return NULL;
    /* A cheaper plan may give one card more work than this one does. */
    for (int i = 0; i < control->card_count; i++)
        if (allowance_card_duty(allowance, i, &control->cards[i].offer, flat_out->rung[i]) < 1)
            return allowance;
    return limits_allow(control, flat_out) ? NULL : allowance;
}

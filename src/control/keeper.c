/* Holds the power budget and the temperature limit. Pacing holds them, on each frame's energy, because it
 * acts within a frame. Clocks and shares only decide how many frames the allowance buys. */
#include "control/state.h"

static const double LEAST_W = 0.01, SLOWEST_PERIOD_S = 1;
static const double CHECK_S = 1, CHECK_FRAMES = 15, TRUST_S = 0.6;
static const double UNREAD_SCALE = 1.15; /* makes the prior curve reach the card's rated power */
static const double REPAY_S = 0.2, REPAY_FRAMES = 3, LEAST_PACE = 0.4, MOST_DEBT_S = 0.25,
                    MOST_CREDIT_S = 0.006;
/* A cut that doubles the load shows in this many frames before a longer period can act. */
static const double CUT_FACTOR = 2, BLIND_FRAMES = 2, TOLERATED = 0.012, MOST_RESERVE = 0.2;
static const double WORK_RISE_GAIN = 0.6, WORK_FALL_GAIN = 0.3, WAKE_ABOVE = 1.15;
/* The program's pacer wins back up to so much lost time, by this fraction of a period for each second of it.
 */
static const double MOST_LAG_S = 0.25, HASTE_PER_S = 0.8, WAITED_S = 2e-4;
static const double BOOSTS_ABOVE = 0.45; /* duty at which a driver stops holding the clock down */
static const double HEAT_CREDIT_S = 0.3,
                    HEAT_SPEND_S = 2; /* heat is slow, so a few heavy frames need no wait */
static const double MISSED_BELOW = 0.98, REPORT_AFTER_S = 2, SILENT_AFTER_S = 3;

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

/* Time that the pacer has lost, it will win back by shortening the periods that it is given. */
static void follow_pacer(limit_keeper *keeper, const frame_report *frame) {
    double period_s = keeper->waited_period_s;
    double over_s = known_or(frame->start_s - keeper->last_start_s - period_s, 0);
    bool caught_up = frame->start_s - frame->ready_s > WAITED_S && over_s > -0.02 * period_s;
    keeper->lag_s = caught_up ? 0 : clamp(keeper->lag_s + over_s, 0, MOST_LAG_S);
    keeper->last_start_s = frame->start_s;
    keeper->waited_period_s = keeper->period_s;
}

void limits_observe_frame(controller *control, const frame_report *frame) {
    limit_keeper *keeper = &control->keeper;
    double span_s = fmax(known_or(frame->end_s - keeper->last_end_s, 0), frame->end_s - frame->start_s);
    double used_j = 0, work = 0;
    keeper->last_end_s = frame->end_s;
    follow_pacer(keeper, frame);
    for (int i = 0; i < control->card_count; i++) {
        if (frame->seconds[i] <= 0) continue;
        const card_model *card = &control->cards[i];
        double clock = card_model_clock(card, frame->start_s, frame->end_s);
        double busy_w, awake = power_model_awake_fraction(&card->power);
        power_model_fill_busy_w(&card->power, &clock, 1, &busy_w);
        double card_j = keeper->allowance.scale[i] * busy_w *
                        (awake * fmin(span_s, SLOWEST_PERIOD_S) + (1 - awake) * frame->seconds[i]);
        keeper->used_j[i] += card_j;
        used_j += keeper->doubt[i] * card_j;
        keeper->duty[i] +=
            fmin(1, span_s / REPAY_S) * (fmin(1, frame->seconds[i] / span_s) - keeper->duty[i]);
        work += frame->seconds[i] * speed_model_speed(&control->speeds, i, clock);
    }
    double gain = work > keeper->work ? WORK_RISE_GAIN : WORK_FALL_GAIN;
    keeper->work = known_or(keeper->work + gain * (work - keeper->work), work);
    double spare_w = keeper->allowance.total_w;
    if (!isfinite(spare_w)) return;
    /* Savings cannot be kept for later: the second in which they were spent would be over the budget. */
    keeper->debt_j = clamp(keeper->debt_j + used_j - (1 - keeper->reserve) * spare_w * span_s,
                           -MOST_CREDIT_S * spare_w, MOST_DEBT_S * spare_w);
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
    double clock = response_range(response, now_s, now_s + REPAY_S).high;
    bool held_down = control->last_frame.seconds[index] > 0 && control->keeper.duty[index] < BOOSTS_ABOVE;
    return held_down ? known_or(response->stray_clock, clock) : clock;
}

/* Bad news is believed at once, and good news only if it lasts. No doubt goes beyond the card's rating. */
static double safe_factor(controller *control, int index, power_verdict verdict, double clock,
                          double elapsed_s) {
    const card_model *card = &control->cards[index];
    double *safe = &control->keeper.safe_scale[index], wanted = verdict.scale * verdict.doubt, busy_w;
    double kept = card->check.count > 0 ? exp(-elapsed_s / TRUST_S) : 1;
    *safe = wanted + fmax(0, *safe - wanted) * kept;
    power_model_fill_busy_w(&card->power, &clock, 1, &busy_w);
    double rated_scale = (card->rated_w - power_model_idle_w(&card->power)) / busy_w;
    return fmax(1, fmin(*safe, rated_scale) / verdict.scale);
}

void limits_update(controller *control, double now_s) {
    limit_keeper *keeper = &control->keeper;
    power_allowance *allowance = &keeper->allowance;
    double budget_w = control->config.limits.budget_w, idle_w = control->config.limits.other_w;
    double elapsed_s = known_or(now_s - control->decided_s, 0);
    double memory_s = fmax(CHECK_S, CHECK_FRAMES * control->frame_interval_s);
    for (int i = 0; i < control->card_count; i++) {
        const card_model *card = &control->cards[i];
        power_point now = {.clock = coming_clock(control, i, now_s), .duty = keeper->duty[i]};
        power_verdict verdict = power_check_judge(&card->check, &card->power, now, memory_s);
        if (!is_known(card->power_w)) verdict = (power_verdict){UNREAD_SCALE, 1};
        allowance->scale[i] = counts(card) ? verdict.scale : 0;
        keeper->doubt[i] = budget_w > 0 ? safe_factor(control, i, verdict, now.clock, elapsed_s) : 1;
        allowance->card_w[i] = heat_allowance_w(control, i, elapsed_s);
        keeper->used_j[i] = 0;
        if (counts(card)) idle_w += power_model_idle_w(&card->power);
    }
    allowance->total_w = budget_w > 0 ? fmax(budget_w - idle_w, LEAST_W) : INFINITY;
    control->status.limits.idle_w = idle_w;
}

/* The fraction of the time for which a plan is at work, at the target rate or as near as it gets. */
static double wanted_duty(const controller *control, const allocation *plan, double work) {
    double gpu_s = work / plan->speed;
    return gpu_s / fmax(control->period_s, gpu_s + control->overhead_s);
}

bool limits_allow(const controller *control, const allocation *plan) {
    card_terms terms[CONTROL_MAX_CARDS];
    controller_terms(control, terms);
    return least_duty(allowance_duty(&control->keeper.allowance, terms, control->card_count, plan)) >=
           wanted_duty(control, plan, forecast_mean(&control->forecast));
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

/* The cards at their coming clocks, with the shares that the program will use. */
static allocation coming_plan(const controller *control, card_offer *offers, card_terms *terms,
                              double now_s) {
    controller_terms(control, terms);
    for (int i = 0; i < control->card_count; i++) {
        const card_model *card = &control->cards[i];
        double clock = coming_clock(control, i, now_s);
        offers[i].count = 1;
        offers[i].speed[0] = speed_model_speed(&control->speeds, i, clock);
        offers[i].awake_fraction = card->offer.awake_fraction;
        power_model_fill_busy_w(&card->power, &clock, 1, offers[i].busy_w);
        if (terms[i].offer) terms[i].offer = &offers[i];
    }
    const double *fixed = controller_fixed_share(control);
    bool doubted = fixed || control->disobeyed_s > 2 * control->frame_interval_s;
    return allocate_flat_out(terms, control->card_count, doubted ? control->own_share : control->split.share);
}

/* Cards that could draw far more than the budget need room for the frames before pacing can answer a cut. */
static double cut_reserve(const controller *control, double duty, double full_w, double gpu_s) {
    double excess_j = BLIND_FRAMES * full_w * gpu_s * fmin(CUT_FACTOR - 1, CUT_FACTOR * (1 - duty));
    double over_w = excess_j - TOLERATED * control->config.limits.budget_w;
    return clamp(over_w / control->keeper.allowance.total_w, 0, MOST_RESERVE);
}

/* The fraction of the time that the cards may work from now on. */
static allowed_duty paced_duty(controller *control, const card_terms *terms, const allocation *plan,
                               double gpu_s) {
    limit_keeper *keeper = &control->keeper;
    power_allowance now = keeper->allowance;
    double spare_w = now.total_w, full_w = 0;
    for (int i = 0; i < control->card_count; i++) {
        now.scale[i] *= keeper->doubt[i];
        now.card_w[i] += keeper->heat_credit_j[i] / HEAT_SPEND_S;
        if (!terms[i].offer) continue;
        const card_offer *offer = terms[i].offer;
        full_w += now.scale[i] *
                  (allocation_card_w(plan, i, offer, plan->speed) - allocation_card_w(plan, i, offer, 0));
    }
    double duty = allowance_duty(&now, terms, control->card_count, plan).by_total;
    keeper->reserve = duty < 1 ? cut_reserve(control, duty, full_w, gpu_s) : 0;
    now.total_w *= 1 - keeper->reserve;
    allowed_duty allowed = allowance_duty(&now, terms, control->card_count, plan);
    double repay_s = fmax(REPAY_S, REPAY_FRAMES * control->frame_interval_s);
    allowed.by_total *= fmax(LEAST_PACE, 1 - keeper->debt_j / (spare_w * repay_s));
    return allowed;
}

static void report(controller *control, limit_cause cause, double now_s) {
    limit_keeper *keeper = &control->keeper;
    limit_status *status = &control->status.limits;
    double elapsed_s = clamp(known_or(now_s - control->decided_s, 0), 0, 1);
    keeper->holding_s = clamp(keeper->holding_s + (cause ? elapsed_s : -elapsed_s), 0, 2 * REPORT_AFTER_S);
    if (cause && keeper->holding_s >= REPORT_AFTER_S) status->held_by = cause;
    if (keeper->holding_s == 0) status->held_by = HELD_BY_NOTHING;
    status->held_s[status->held_by] += elapsed_s;
    const power_limits *limits = &control->config.limits;
    bool heard_out = control->status.frames > 0 && now_s - control->first_frame_s > SILENT_AFTER_S;
    status->under_idle = heard_out && limits->budget_w > 0 && limits->budget_w <= status->idle_w;
    for (int i = 0; i < control->card_count; i++) {
        const card_model *card = &control->cards[i];
        bool due = heard_out && !card->dropped;
        status->no_power[i] = due && limits->budget_w > 0 && !is_known(card->power_w);
        status->no_temperature[i] = due && limits->max_temperature_c > 0 && !is_known(card->temperature_c);
        status->counted[i] = counts(card);
    }
}

/* A limit is to blame if the rate is short, and the cards would be faster without it. */
static limit_cause find_cause(const controller *control, const card_terms *terms, const allocation *plan) {
    const double *fixed = controller_fixed_share(control);
    card_terms free_terms[CONTROL_MAX_CARDS];
    controller_terms(control, free_terms);
    allocation flat_out = allocate_flat_out(free_terms, control->card_count, fixed);
    double work = forecast_mean(&control->forecast);
    double free_s = fmax(control->period_s, work / flat_out.speed + control->overhead_s);
    if (!(MISSED_BELOW * control->frame_interval_s > free_s) || limits_allow(control, &flat_out) ||
        isfinite(control->guard.limit_speed))
        return HELD_BY_NOTHING;
    allowed_duty duty = allowance_duty(&control->keeper.allowance, terms, control->card_count, plan);
    bool budget_spent = duty.by_total < WAKE_ABOVE * fmin(1, duty.by_card);
    return budget_spent || !isfinite(duty.by_card) ? HELD_BY_BUDGET : HELD_BY_HEAT;
}

void limits_pace(controller *control, bool stalled, double now_s, control_decision *decision) {
    limit_keeper *keeper = &control->keeper;
    card_terms terms[CONTROL_MAX_CARDS];
    card_offer offers[CONTROL_MAX_CARDS];
    allocation plan = coming_plan(control, offers, terms, now_s);
    double gpu_s = keeper->work / plan.speed;
    if (gpu_s > 0) {
        allowed_duty duty = paced_duty(control, terms, &plan, gpu_s);
        double needed_s = gpu_s / least_duty(duty);
        if (needed_s > gpu_s + control->overhead_s)
            decision->period_s = fmax(decision->period_s,
                                      fmin(needed_s / (1 - HASTE_PER_S * keeper->lag_s), SLOWEST_PERIOD_S));
        if (duty.by_total < 1)
            decision->wake_over_s = WAKE_ABOVE * fmax(gpu_s, duty.by_total * control->period_s);
    }
    keeper->period_s = decision->period_s;
    keeper->cause = stalled ? HELD_BY_NOTHING : find_cause(control, terms, &plan);
    report(control, keeper->cause, now_s);
}

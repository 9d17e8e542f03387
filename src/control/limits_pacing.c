/* Pacing is what holds a limit, on each frame's energy, because it acts within a frame or two. Clocks and
 * shares only decide how many frames the allowance buys. */
#include "control/state.h"

static const double SLOWEST_PERIOD_S = 1, HEAT_SPEND_S = 2;
static const double REPAY_S = 0.2, REPAY_FRAMES = 3, LEAST_PACE = 0.4;
static const double MOST_DEBT_S = 0.25, MOST_CREDIT_S = 0.004; /* seconds of the allowance */
/* A cut that doubles the load shows in this many frames before a longer period can act. */
static const double CUT_FACTOR = 2, BLIND_FRAMES = 2, TOLERATED = 0.01, MOST_RESERVE = 0.2;
static const double WORK_RISE_GAIN = 0.6, WORK_FALL_GAIN = 0.3, WAKE_ABOVE = 1.15;
/* As in client/pacer.h: the most time that is won back, and the haste for each second of it. */
static const double MOST_LAG_S = 0.25, HASTE_PER_S = 0.8, WAITED_S = 2e-4;

/* Time that the pacer has lost, it will win back by shortening the periods that it is given. */
static void follow_pacer(limit_keeper *keeper, const frame_report *frame) {
    double period_s = keeper->waited_period_s;
    double over_s = known_or(frame->start_s - keeper->last_start_s - period_s, 0);
    double lag_s = keeper->lag_s + over_s;
    keeper->lag_s = lag_s > MOST_LAG_S ? 0 : fmax(0, lag_s);
    /* A frame that waited shows the haste itself, which sets the count right. */
    if (frame->start_s - frame->ready_s > WAITED_S && over_s > -0.02 * period_s)
        keeper->lag_s = 0;
    else if (frame->start_s - frame->ready_s > WAITED_S && keeper->period_s == period_s)
        keeper->lag_s = fmax(keeper->lag_s, fmin(-over_s / period_s / HASTE_PER_S, MOST_LAG_S) / 2);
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

/* The cards at their coming clocks, with the shares that the program will use. */
static allocation coming_plan(const controller *control, const double *offered_share, card_offer *offers,
                              card_terms *terms) {
    controller_terms(control, terms);
    for (int i = 0; i < control->card_count; i++) {
        const card_model *card = &control->cards[i];
        double clock = control->keeper.clock[i];
        offers[i].count = 1;
        offers[i].speed[0] = speed_model_speed(&control->speeds, i, clock);
        offers[i].awake_fraction = card->offer.awake_fraction;
        power_model_fill_busy_w(&card->power, &clock, 1, offers[i].busy_w);
        if (terms[i].offer) terms[i].offer = &offers[i];
    }
    const double *fixed = controller_fixed_share(control);
    bool doubted = fixed || control->disobeyed_s > 2 * control->frame_interval_s;
    return allocate_flat_out(terms, control->card_count, doubted ? control->own_share : offered_share);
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
    double repay_s = fmax(REPAY_S, REPAY_FRAMES * fmax(control->frame_interval_s, gpu_s / allowed.by_total));
    allowed.by_total *= fmax(LEAST_PACE, 1 - keeper->debt_j / (spare_w * repay_s));
    return allowed;
}

allowed_duty limits_pace(controller *control, control_decision *decision) {
    limit_keeper *keeper = &control->keeper;
    card_terms terms[CONTROL_MAX_CARDS];
    card_offer offers[CONTROL_MAX_CARDS];
    allocation plan = coming_plan(control, decision->share, offers, terms);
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
    return allowance_duty(&keeper->allowance, terms, control->card_count, &plan);
}

/* The controller's input side: turns reports into what the models learn from. */

#include "control/state.h"

#include <string.h>

static const double SURE_CLOCK_SPREAD = 1.035;
static const double SHARE_SLACK = 0.05, MIN_SHARE_SLACK = 0.015; /* a program can only split by whole tiles */
static const double PAUSE_S = 0.5, DISOBEYED_AFTER_S = 1.5, MIN_WORK = 1e-9;

static const double DECISION_LAG_S = 0.1, RECENT_S = 15;
static const double PRICING_FROM_S =
    6.5; /* frames that are late while the cards are first probed do not count */

void controller_observe_setting(controller *control, int card, double time_s, double value) {
    response_request(&control->cards[card].response, time_s, known_or(value, INFINITY));
}

void controller_observe_card(controller *control, int card, const card_report *report) {
    const card_response *response = &control->cards[card].response;
    const double *top = &response->clock[response->ladder.count - 1];
    bool measured = response->top_measured;
    double believed = *top;
    card_model_observe_report(&control->cards[card], report);
    if (!measured && response->top_measured) speed_model_relabel(&control->speeds, card, believed, *top);
}

const double *controller_fixed_share(const controller *control) {
    bool fixed = !control->last_frame.timed_by_card || control->ignores_shares;
    /* Work moved to a worker whose power is unknown might save nothing, so shares then go by speed. */
    for (int i = 0; i < control->card_count; i++)
        fixed |= !control->cards[i].metered && !control->cards[i].dropped;
    return fixed && control->status.frames > 0 ? control->own_share : NULL;
}

/* Some programs time each GPU but split the work in a way of their own. */
static void follow_shares(controller *control, const frame_report *frame, double interval_s) {
    bool differs = false, changed = false;
    for (int i = 0; i < control->card_count; i++) {
        double offered = control->offered_share[i];
        differs |=
            fabs(frame->share[i] - offered) > clamp(SHARE_SLACK * offered, MIN_SHARE_SLACK, SHARE_SLACK);
        changed |= fabs(frame->share[i] - control->ignoring_share[i]) > MIN_SHARE_SLACK;
        double gain = control->disobeyed_s > 0 && frame->timed_by_card ? 0.1 : 1;
        control->own_share[i] += gain * (frame->share[i] - control->own_share[i]);
        if (control->own_share[i] < 1e-3) control->own_share[i] = 0;
    }
    control->disobeyed_s = differs ? control->disobeyed_s + interval_s : 0;
    /* The shares offered to such a program may happen to be its own, so only a change of its own clears it.
     */
    if (!differs && changed) control->ignores_shares = false;
    if (control->disobeyed_s <= DISOBEYED_AFTER_S) return;
    control->ignores_shares = true;
    memcpy(control->ignoring_share, frame->share, sizeof frame->share);
}

static void follow_timing(controller *control, const frame_report *frame) {
    const frame_report *last = &control->last_frame;
    double interval_s = frame->start_s - last->start_s;
    if (control->status.frames == 0) control->first_frame_s = frame->start_s;
    if (control->status.frames == 0 ||
        frame->ready_s - last->end_s > PAUSE_S + 3 * control->frame_interval_s) {
        guard_pause(&control->guard);
        speed_model_forget_runs(&control->speeds);
        control->warm_from_s = frame->start_s;
        control->warm_from_frame = control->status.frames;
        interval_s = control->period_s;
        /* A program that is always this slow has not paused. */
        if (control->status.frames > 0) control->frame_interval_s *= 1.5;
    } else {
        double overhead_s = frame->ready_s - last->start_s - frame_gpu_s(last, control->card_count);
        control->overhead_s +=
            0.1 * (clamp(overhead_s, 0, control->overhead_s + 0.2 * control->period_s) - control->overhead_s);
        control->frame_interval_s += 0.2 * (fmax(interval_s, control->period_s) - control->frame_interval_s);
    }
    follow_shares(control, frame, interval_s);
}

/* Total speed for a frame's shares: that of the card that should finish last. */
static double pace_of(const controller *control, const frame_report *frame, const double *clock) {
    double pace = INFINITY;
    for (int i = 0; i < control->card_count; i++)
        if (frame->share[i] > 0)
            pace = fmin(pace, speed_model_speed(&control->speeds, i, clock[i]) / frame->share[i]);
    return pace;
}

static double frame_work(const controller *control, const frame_report *frame, const double *clock) {
    double total = 0;
    for (int i = 0; i < control->card_count; i++)
        total += frame->seconds[i] * speed_model_speed(&control->speeds, i, clock[i]);
    return total;
}

/* Learning moves the unit of work; what has been measured in it must move along. */
static void learn_speeds(controller *control, const frame_report *frame, const double *sure,
                         const double *clock) {
    double before = frame_work(control, frame, clock);
    speed_model_observe(&control->speeds, frame, sure);
    double factor = frame_work(control, frame, clock) / before;
    if (factor == 1 || !(factor > 0)) return;
    forecast_rescale(&control->forecast, factor);
    guard_rescale(&control->guard, factor);
    control->outlook.log_unit += log(factor);
    control->top_speed *= factor;
    control->plan.speed *= factor;
    control->split.speed *= factor;
}

static guard_view view_cards(const controller *control) {
    guard_view view = {control->split.speed, control->top_speed, 0, UNKNOWN};
    for (int i = 0; i < control->card_count; i++) {
        const card_model *card = &control->cards[i];
        if (card->dropped) continue;
        view.delay_s = fmax(view.delay_s, card->response.ladder.count > 1 ? card->response.latest_s : 0);
        view.utilization = fmax(view.utilization, card->utilization);
    }
    return view;
}

static void count_lateness(controller *control, double gpu_s, double work, double now_s) {
    double deadline_s = LATE_BUDGETS * control->period_s;
    bool avoidable = gpu_s > deadline_s && work <= control->top_speed * deadline_s && !control->keeper.cause;
    if (avoidable) control->late_s = now_s;
    control->recently_late += fmin(1, control->period_s / RECENT_S) * (avoidable - control->recently_late);
    if (now_s - control->first_frame_s > PRICING_FROM_S && !isfinite(control->guard.limit_speed))
        late_account_count(&control->lateness, avoidable);
}

void controller_observe_frame(controller *control, const frame_report *frame) {
    follow_timing(control, frame);
    control->last_frame = *frame;
    control->status.frames++;
    double low[CONTROL_MAX_CARDS] = {0}, high[CONTROL_MAX_CARDS] = {0};
    double middle[CONTROL_MAX_CARDS] = {0}, sure[CONTROL_MAX_CARDS] = {0};
    for (int i = 0; i < control->card_count; i++) {
        card_model *card = &control->cards[i];
        card_model_observe_work(card, frame->start_s, frame->end_s, frame->seconds[i]);
        clock_range range = response_range(&card->response, frame->start_s, frame->end_s);
        middle[i] = (range.low + range.high) / 2;
        sure[i] = range.high < SURE_CLOCK_SPREAD * range.low ? middle[i] : UNKNOWN;
        low[i] = known_or(sure[i], range.low);
        high[i] = known_or(sure[i], range.high);
    }
    learn_speeds(control, frame, sure, middle);
    control->last_work = frame_work(control, frame, middle);

    /* While a clock is changing, a frame's work is known only within a range: take the likeliest value. */
    double gpu_s = frame_gpu_s(frame, control->card_count);
    double least = gpu_s * pace_of(control, frame, low), most = gpu_s * pace_of(control, frame, high);
    double work = clamp(known_or(forecast_level(&control->forecast), most), least, most);
    if (!isfinite(work)) work = INFINITY;
    count_lateness(control, gpu_s, work, frame->end_s);
    if (!isfinite(work)) return;

    guard_view view = view_cards(control);
    work = fmax(work, MIN_WORK);
    if (limits_apply(control)) limits_observe_frame(control, frame);
    /* Frames that a limit has slowed say nothing of what the cards could do. */
    if (control->keeper.cause)
        guard_pause(&control->guard);
    else
        guard_observe(&control->guard, frame, gpu_s, work, &view);
    double horizon_s = DECISION_LAG_S + (control->has_reserve ? 0 : view.delay_s);
    int cut = forecast_observe(&control->forecast, work, control->frame_interval_s, horizon_s,
                               outlook_observe(control, work, horizon_s));
    if (!cut) return;
    speed_model_forget_runs(&control->speeds);
    control->cut_s = frame->end_s;
    guard_scene_cut(&control->guard, cut > 0, forecast_level(&control->forecast), frame->end_s, &view);
}

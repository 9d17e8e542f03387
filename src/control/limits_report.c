/* Says whether a limit is what holds the rate down, and what keeps one from being held. */
#include "control/state.h"

static const double MISSED_BELOW = 0.98, NEARLY_SPENT = 1.15, REPORT_AFTER_S = 2, SILENT_AFTER_S = 3;

/* A limit is to blame if the rate is short, and the cards would be faster without it. */
static limit_cause find_cause(const controller *control, allowed_duty duty) {
    const double *fixed = controller_fixed_share(control);
    card_terms terms[CONTROL_MAX_CARDS];
    controller_terms(control, terms);
    allocation flat_out = allocate_flat_out(terms, control->card_count, fixed);
    double work = forecast_mean(&control->forecast);
    double free_s = fmax(control->period_s, work / flat_out.speed + control->overhead_s);
    if (!(MISSED_BELOW * control->frame_interval_s > free_s) || limits_allow(control, &flat_out) ||
        isfinite(control->guard.limit_speed))
        return HELD_BY_NOTHING;
    bool budget_spent = duty.by_total < NEARLY_SPENT * fmin(1, duty.by_card);
    return budget_spent || !isfinite(duty.by_card) ? HELD_BY_BUDGET : HELD_BY_HEAT;
}

void limits_report(controller *control, allowed_duty duty, bool stalled, double now_s) {
    limit_keeper *keeper = &control->keeper;
    limit_status *status = &control->status.limits;
    limit_cause cause = keeper->cause = stalled ? HELD_BY_NOTHING : find_cause(control, duty);
    double elapsed_s = clamp(known_or(now_s - control->decided_s, 0), 0, 1);
    keeper->holding_s = clamp(keeper->holding_s + (cause ? elapsed_s : -elapsed_s), 0, 2 * REPORT_AFTER_S);
    const power_limits *limits = &control->config.limits;
    bool heard_out = control->status.frames > 0 && now_s - control->first_frame_s > SILENT_AFTER_S;
    bool seems_under_idle = limits->budget_w > 0 && limits->budget_w <= status->idle_w;
    status->under_idle = heard_out && seems_under_idle;
    /* A budget that may be impossible is not first called merely tight. */
    if (cause && keeper->holding_s >= REPORT_AFTER_S && (heard_out || !seems_under_idle))
        status->held_by = cause;
    if (keeper->holding_s == 0) status->held_by = HELD_BY_NOTHING;
    status->held_s[status->held_by] += elapsed_s;
    for (int i = 0; i < control->card_count; i++) {
        const card_model *card = &control->cards[i];
        bool due = heard_out && !card->dropped;
        status->no_power[i] = due && limits->budget_w > 0 && !is_known(card->power_w);
        status->no_temperature[i] =
            due && limits->max_temperature_c > 0 && !is_known(keeper->heat[i].smooth_c);
        status->counted[i] = keeper->allowance.scale[i] > 0;
    }
}

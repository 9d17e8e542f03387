/* What a cluster is told of the cards: what they draw, and what the allocator would spend on other loads of
 * the present one's shape. */
#include "control/state.h"

static const double TOLERATED_LATE = 0.01, LEAST_USABLE = 0.5, LEAST_GPU_TIME = 0.1, AWAKE_FOR_S = 1;

static double power_under_w(const controller *control, const card_terms *terms, double work_per_s,
                            double gpu_time) {
    load_forecast forecast = control->forecast;
    forecast_rescale(&forecast, work_per_s * control->period_s / forecast_mean(&forecast));
    frame_demand demand = {.forecast = &forecast,
                           .period_s = control->period_s,
                           .min_speed = work_per_s / gpu_time,
                           .late_price = late_account_price(&control->lateness, forecast.noise),
                           .fixed_share = controller_fixed_share(control),
                           .round = control->decisions};
    allocation plan = allocate(terms, control->card_count, &demand);
    double power_w = 0;
    for (int i = 0; i < control->card_count; i++)
        if (terms[i].offer) power_w += allocation_card_w(&plan, i, terms[i].offer, work_per_s);
    return power_w;
}

bool controller_offer_node(const controller *control, node_offer *offer) {
    const load_forecast *forecast = &control->forecast;
    if (forecast->frames == 0 || !(control->top_speed > 0 && control->last_work > 0)) return false;
    double gpu_time = fmax(1 - control->overhead_s / control->period_s, LEAST_GPU_TIME);
    double in_time =
        LATE_BUDGETS * forecast_mean(forecast) / forecast_work_at_chance(forecast, TOLERATED_LATE);
    *offer = (node_offer){.full_speed_s = control->last_work / control->top_speed,
                          .usable = fmin(gpu_time, fmax(in_time, LEAST_USABLE))};
    card_terms terms[CONTROL_MAX_CARDS];
    controller_terms(control, terms);
    bool sets_clocks = !control->config.advise_only && control->config.policy > POLICY_LIMITER;
    for (int i = 0; i < control->card_count; i++) {
        const card_model *card = &control->cards[i];
        if (!card->dropped) offer->rest_w += card->metered ? power_model_idle_w(&card->power) : UNKNOWN;
        if (!sets_clocks) terms[i].pinned_rung = card->offer.count - 1;
    }
    for (int point = 0; point < NODE_OFFER_POINTS; point++) {
        double work_per_s = offer->usable * control->top_speed * (point + 1) / NODE_OFFER_POINTS;
        offer->power_w[point] = offer->rest_w + power_under_w(control, terms, work_per_s, gpu_time);
    }
    return true;
}

node_draw controller_coming_draw(const controller *control) {
    const limit_keeper *keeper = &control->keeper;
    node_draw draw = {.steady_w = control->status.limits.idle_w};
    bool has_work = control->decided_s < control->last_frame.end_s + AWAKE_FOR_S;
    for (int i = 0; i < control->card_count; i++) {
        const power_model *power = &control->cards[i].power;
        double busy_w, awake = power_model_awake_fraction(power);
        power_model_fill_busy_w(power, &keeper->clock[i], 1, &busy_w);
        busy_w *= keeper->allowance.scale[i] * keeper->doubt[i];
        draw.busy_w[i] = (1 - awake) * busy_w;
        if (has_work && control->split.share[i] > 0) draw.steady_w += awake * busy_w;
    }
    return draw;
}

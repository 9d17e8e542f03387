/* The learned part of the "part" policy: PPO chooses the safety margin, and when to move.
 */
#include "control/state.h"

static const double CHOOSE_EVERY_S = 0.29;
static const double MARGIN_FLOOR = 0.03, MARGIN_OF_NOISE = 0.6, WORTH_RANGE = 2, WAIT_RANGE = 1.2;

/* Above this noise the plain rules do better, so the policy fades out, until at twice as much it has no say.
 */
static const double ERRATIC_NOISE = 0.1;

static float fading(double since_s, double span_s) { return (float)exp(-since_s / span_s); }

static float bounded(double value) { return (float)clamp(value, -3, 3); }

/* Means over the cards, and their extremes where one card is enough to matter. */
typedef struct {
    double delay_s, temperature_c, moved_s, utilization, power, steepness;
    bool probing;
} fleet_view;

/* How many percent more energy a frame takes for each percent of speed, over the next few rungs. */
static double steepness(const card_offer *offer, int rung) {
    int high = clamp_int(rung + 3, 0, offer->count - 1), low = clamp_int(high - 3, 0, high);
    double gained = log(offer->speed[high] / offer->speed[low]);
    return gained > 1e-6 ? known_or(log(offer->busy_w[high] / offer->busy_w[low]) / gained - 1, 0) : 0;
}

static fleet_view view_fleet(const controller *control) {
    fleet_view view = {.temperature_c = UNKNOWN, .moved_s = -INFINITY};
    for (int i = 0; i < control->card_count; i++) {
        const card_model *card = &control->cards[i];
        if (card->dropped) continue;
        card_vector next = outlook_next_vector(control, i);
        double share = control->plan.share[i];
        view.delay_s = fmax(view.delay_s, card->response.latest_s);
        view.temperature_c = fmax(view.temperature_c, card->temperature_c);
        view.moved_s = fmax(view.moved_s, control->moved_s[i]);
        view.utilization += share * known_or(next.utilization, card->duty);
        view.power += share * known_or(next.power, 0.6);
        view.steepness += share * clamp(steepness(&card->offer, control->plan.rung[i]), -1, 5);
        view.probing |= control->probes[i].rung >= 0;
    }
    return view;
}

static void observe(const controller *control, double now_s, float *observation) {
    const load_forecast *forecast = &control->forecast;
    fleet_view fleet = view_fleet(control);
    double deadline_s = LATE_BUDGETS * control->period_s, mean = forecast_mean(forecast);
    double capacity = control->plan.speed * deadline_s, top_capacity = control->top_speed * deadline_s;
    const float seen[MARGIN_OBSERVATIONS] = {
        bounded(log(forecast->noise / 0.03)),
        bounded((forecast->log_centre - forecast->log_level) / forecast->noise),
        bounded(log(capacity / mean) / 0.1 - 1),
        bounded(log(top_capacity / capacity) / 0.2),
        bounded(log(forecast_chance_above(forecast, capacity) / 0.01 + 0.01)),
        bounded(log(forecast_chance_above(forecast, 1.05 * capacity) / 0.01 + 0.01)),
        bounded(control->lateness.debt / 5),
        fading(now_s - control->late_s, 1),
        fading(now_s - control->cut_s, 2),
        fading(now_s - fleet.moved_s, 1),
        fading(now_s - control->first_frame_s, 10),
        bounded(fleet.delay_s / 0.2 - 1),
        bounded(known_or((fleet.temperature_c - 65) / 20, 0)),
        bounded(4 * (fleet.utilization - 0.8)),
        bounded(4 * (fleet.power - 0.6)),
        bounded(fleet.steepness - 1),
        (float)clamp(log(60 * control->period_s), -0.7, 0.9), /* the targets that training has */
        control->has_reserve,
        fleet.probing,
        bounded(control->recently_late / 0.006 - 1),
        forecast->usual_spread > 0 ? bounded(forecast->usual_spread / forecast->noise - 1.5) : 0,
        bounded((forecast->spread - forecast->usual_spread) / forecast->noise),
        bounded(log(forecast_level(forecast) / mean) / forecast->noise),
        control->card_count > 1,
    };
    for (int i = 0; i < MARGIN_OBSERVATIONS; i++) observation[i] = seen[i];
}

void margin_choose(controller *control, double now_s) {
    if (control->config.method.margin != MARGIN_PPO || now_s - control->chosen_s < CHOOSE_EVERY_S) return;
    float observation[MARGIN_OBSERVATIONS], action[MARGIN_ACTIONS];
    observe(control, now_s, observation);
    if (!method_act(&control->config.method, NETWORK_MARGIN, 0, observation, action)) {
        controller_abandon_learned(control);
        return;
    }
    control->chosen_s = now_s;
    for (int i = 0; i < MARGIN_ACTIONS; i++)
        action[i] *= (float)clamp(2 - control->forecast.noise / ERRATIC_NOISE, 0, 1);
    if (action[0] < 0) action[0] *= (float)late_account_leeway(&control->lateness);
    control->choice = (margin_choice){action[0] * (MARGIN_FLOOR + MARGIN_OF_NOISE * control->forecast.noise),
                                      PLAIN_CHOICE.worth_moving * exp(WORTH_RANGE * action[1]),
                                      PLAIN_CHOICE.lower_after_s * exp(WAIT_RANGE * action[2])};
}

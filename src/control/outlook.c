/* Runs the chosen forecaster, and falls back on the plain one if the GRU fails. */
#include "control/state.h"

static const double AVERAGE_S = 0.25;
static const double SPAN_OF_HORIZON = 4; /* a setting acts at the horizon, and then stays for a while */

static frame_sample sample_frame(const controller *control, double work) {
    frame_sample sample = {.log_cost = log(work) - control->outlook.log_unit,
                           .card_count = control->card_count};
    for (int i = 0; i < control->card_count; i++) {
        const card_model *card = &control->cards[i];
        sample.dropped[i] = card->dropped;
        sample.cards[i] = (card_vector){card->utilization, card->power_w / card->rated_w,
                                        control->period_s / control->frame_interval_s};
    }
    return sample;
}

void controller_abandon_learned(controller *control) {
    control->config.method = (control_method){FORECAST_PLAIN, MARGIN_PLAIN, NULL, NULL};
    control->config.policy = control->config.policy == POLICY_PAPER ? POLICY_PART : control->config.policy;
    control->choice = PLAIN_CHOICE;
    control->status.learned_failed = true;
}

const forecast_hint *outlook_observe(controller *control, double work, double horizon_s) {
    load_outlook *outlook = &control->outlook;
    forecast_hint *hint = &outlook->hint;
    forecast_kind kind = control->config.method.forecast;
    outlook->sample = sample_frame(control, work);
    if (kind == FORECAST_GRU &&
        !forecaster_observe(&outlook->gru, control->config.method.weights, &outlook->sample)) {
        controller_abandon_learned(control);
        kind = FORECAST_PLAIN;
    }
    if (kind == FORECAST_GRU) {
        double frames = SPAN_OF_HORIZON * horizon_s / control->frame_interval_s;
        hint->log_level = forecaster_log_mean(&outlook->gru, frames) + outlook->log_unit;
        hint->log_upper = forecaster_log_upper(&outlook->gru, frames) + outlook->log_unit;
    } else if (kind != FORECAST_PLAIN) {
        bool first = control->forecast.frames == 0;
        double gain = first || kind == FORECAST_NONE ? 1 : fmin(1, control->frame_interval_s / AVERAGE_S);
        outlook->average += gain * (outlook->sample.log_cost - outlook->average);
        hint->log_level = hint->log_upper = outlook->average + outlook->log_unit;
    }
    return kind == FORECAST_PLAIN ? NULL : hint;
}

card_vector outlook_next_vector(const controller *control, int card) {
    const load_outlook *outlook = &control->outlook;
    if (card >= outlook->sample.card_count) return (card_vector){UNKNOWN, UNKNOWN, UNKNOWN};
    return control->config.method.forecast == FORECAST_GRU ? outlook->gru.next[card]
                                                           : outlook->sample.cards[card];
}

const frame_sample *controller_last_sample(const controller *control) { return &control->outlook.sample; }

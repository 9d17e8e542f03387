#include "control/forecaster.h"

#include <string.h>

bool forecaster_observe(gru_forecaster *forecaster, const learned_weights *weights,
                        const frame_sample *sample) {
    const float *gru = weights->parameters[NETWORK_FORECASTER],
                *head = gru + gru_parameter_count(&FORECASTER_GRU);
    long position = forecaster->scale.frames % FORECASTER_WINDOW;
    int younger = position >= FORECASTER_WINDOW / 2;
    float inputs[2][FORECASTER_INPUTS], head_inputs[FORECASTER_UNITS + FORECASTER_INPUTS];
    double sums[FORECASTER_OUTPUTS] = {0};
    bool finite = true;
    int present = 0;
    for (int card = 0; card < sample->card_count; card++) present += !sample->dropped[card];
    features_add_cost(&forecaster->scale, sample->log_cost, inputs[0]);
    for (int card = 0; card < sample->card_count; card++) {
        if (sample->dropped[card] && present > 0) continue;
        float(*states)[FORECASTER_UNITS] = forecaster->states[card], outputs[FORECASTER_OUTPUTS];
        if (position % (FORECASTER_WINDOW / 2) == 0) memset(states[younger], 0, sizeof *states);
        features_encode_card(&sample->cards[card], inputs[0]);
        memcpy(inputs[1], inputs[0], sizeof *inputs);
        gru_step(&FORECASTER_GRU, gru, (float *)inputs, 2, (float *)states);
        memcpy(head_inputs, states[!younger], sizeof *states);
        memcpy(head_inputs + FORECASTER_UNITS, inputs[0], sizeof *inputs);
        mlp_infer(&FORECASTER_HEAD, head, head_inputs, outputs);
        forecaster->next[card] = features_decode_card(inputs[0], outputs);
        for (int i = 0; i < FORECASTER_OUTPUTS; i++) {
            sums[i] += outputs[i] / (double)(present > 0 ? present : sample->card_count);
            finite &= isfinite(outputs[i]) != 0;
        }
    }
    for (int span = 0; span < MEAN_SPANS; span++)
        forecaster->log_mean[span] =
            features_decode_cost(&forecaster->scale, OUTPUT_MEAN + span, sums[OUTPUT_MEAN + span]);
    for (int span = 0; span < UPPER_SPANS; span++)
        forecaster->log_upper[span] =
            features_decode_cost(&forecaster->scale, OUTPUT_UPPER + span, sums[OUTPUT_UPPER + span]);
    return finite;
}

/* Between the spans that were learned; beyond them, the nearest. */
static double between_spans(const double *values, const int *spans, int count, double frames) {
    int high = 1;
    while (high < count - 1 && frames > spans[high]) high++;
    double along = clamp((frames - spans[high - 1]) / (spans[high] - spans[high - 1]), 0, 1);
    return values[high - 1] + along * (values[high] - values[high - 1]);
}

double forecaster_log_mean(const gru_forecaster *forecaster, double frames) {
    return between_spans(forecaster->log_mean, SPAN_FRAMES, MEAN_SPANS, frames);
}

double forecaster_log_upper(const gru_forecaster *forecaster, double frames) {
    return between_spans(forecaster->log_upper, SPAN_FRAMES + MEAN_SPANS - UPPER_SPANS, UPPER_SPANS, frames);
}

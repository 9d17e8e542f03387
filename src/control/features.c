#include "control/features.h"

#include "base/number.h"

static const double FIRST_NOISE = 0.02, MIN_NOISE = 0.003, TYPICAL_NOISE = 0.025, NOISE_GAIN = 0.03;
static const double AVERAGE_GAINS[SCALE_AVERAGES] = {0.3, 0.1, 0.03};
/* In units of noise: how far a hitch may pull an average, and how far a cut may leave one behind. */
static const double MOST_PULL = 3, MOST_LAG = 4;
static const double MOST_CHANGE = 3; /* in log units; no forecast strays further from the median */
static const double MOST_FRACTION = 1.5;
static const float UNKNOWN_INPUT = -2;

static double median_of_recent(const cost_scale *scale) {
    double sorted[SCALE_MEDIAN_FRAMES];
    int count = scale->frames < SCALE_MEDIAN_FRAMES ? (int)scale->frames : SCALE_MEDIAN_FRAMES;
    for (int i = 0; i < count; i++) {
        int at = i;
        for (; at > 0 && sorted[at - 1] > scale->recent[i]; at--) sorted[at] = sorted[at - 1];
        sorted[at] = scale->recent[i];
    }
    return count > 0 ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : UNKNOWN;
}

/* Linear within the noise and logarithmic beyond it, so that cuts and hitches drown nothing else. */
static float squash(double noises) {
    float size = fabsf((float)noises);
    return copysignf(logf(size + sqrtf(size * size + 1)), (float)noises);
}

float features_encode_cost(const cost_scale *scale, double log_cost) {
    return squash((log_cost - scale->median) / scale->noise);
}

double features_decode_cost(const cost_scale *scale, double output) {
    if (!isfinite(output)) return UNKNOWN;
    double grown = exp(output);
    return scale->median + clamp(scale->noise * (grown - 1 / grown) / 2, -MOST_CHANGE, MOST_CHANGE);
}

void features_add_cost(cost_scale *scale, double log_cost, float inputs[FORECASTER_INPUTS]) {
    if (scale->frames == 0) *scale = (cost_scale){.median = log_cost, .noise = FIRST_NOISE};
    double last_median = scale->median;
    double step = scale->frames ? log_cost - scale->recent[(scale->frames - 1) % SCALE_MEDIAN_FRAMES] : 0;
    scale->recent[scale->frames++ % SCALE_MEDIAN_FRAMES] = log_cost;
    scale->median = median_of_recent(scale);
    double youth = 1 / (double)scale->frames, noise = scale->noise;
    if (scale->frames > 1)
        noise =
            fmax(MIN_NOISE, noise + fmax(NOISE_GAIN, youth) * (fmin(fabs(step), MOST_LAG * noise) - noise));
    scale->noise = noise;

    float *next = inputs + FEATURE_COST;
    *next++ = features_encode_cost(scale, log_cost);
    *next++ = squash(step / noise);
    *next++ = squash((scale->median - last_median) / noise);
    for (int i = 0; i < SCALE_AVERAGES; i++) {
        double average = scale->frames > 1 ? scale->averages[i] : log_cost;
        average +=
            fmax(AVERAGE_GAINS[i], youth) * clamp(log_cost - average, -MOST_PULL * noise, MOST_PULL * noise);
        scale->averages[i] =
            scale->median + clamp(average - scale->median, -MOST_LAG * noise, MOST_LAG * noise);
        *next++ = features_encode_cost(scale, scale->averages[i]);
    }
    *next++ = logf((float)(noise / TYPICAL_NOISE));
    *next++ = (float)sqrt(youth);
    /* Whether the last two frames agree, as after a cut, is plainer from this than from the others. */
    *next = features_encode_cost(scale, log_cost - step);
}

static float encode_fraction(double fraction) {
    return is_known(fraction) ? (float)(2 * clamp(fraction, 0, MOST_FRACTION) - 1) : UNKNOWN_INPUT;
}

static double decode_fraction(float output) {
    return isfinite(output) ? clamp((output + 1) / 2, 0, MOST_FRACTION) : UNKNOWN;
}

void features_encode_card(const card_vector *card, float *inputs) {
    inputs[FEATURE_UTILIZATION] = encode_fraction(card->utilization);
    inputs[FEATURE_POWER] = encode_fraction(card->power);
    inputs[FEATURE_RATE] = encode_fraction(card->rate);
}

bool features_is_known(float card_input) { return card_input != UNKNOWN_INPUT; }

card_vector features_decode_card(const float *outputs) {
    return (card_vector){decode_fraction(outputs[FEATURE_UTILIZATION]),
                         decode_fraction(outputs[FEATURE_POWER]), decode_fraction(outputs[FEATURE_RATE])};
}

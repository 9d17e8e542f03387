#include "control/features.h"

#include "base/number.h"

#include <string.h>

static const double FIRST_NOISE = 0.02, MIN_NOISE = 0.002, TYPICAL_NOISE = 0.025, NOISE_GAIN = 0.025;
static const double MIN_WANDER = 0.1, MOST_WANDER = 8, WANDER_UNIT = 1.5; /* against the noise */
static const double SMOOTH_GAIN = 0.5, LEVEL_GAIN = 0.12, AVERAGE_GAINS[SCALE_AVERAGES] = {0.35, 0.035, 0.01};
/* In units of noise: how far a hitch may pull an average, and how far a cut may leave one behind. */
static const double MOST_PULL = 4, MOST_LAG = 3;
static const double MOST_CHANGE = 3; /* in log units; no forecast strays further from the level */
static const double MOST_FRACTION = 1.5;
static const float UNKNOWN_INPUT = -2;
enum { MEDIAN_FRAMES = 5 };

static double median_of_recent(const cost_scale *scale) {
    double sorted[MEDIAN_FRAMES];
    for (int i = 0; i < MEDIAN_FRAMES; i++) {
        int at = i;
        for (; at > 0 && sorted[at - 1] > scale->recent[i]; at--) sorted[at] = sorted[at - 1];
        sorted[at] = scale->recent[i];
    }
    return sorted[MEDIAN_FRAMES / 2];
}

/* Linear within the unit and logarithmic beyond it, so that cuts and hitches drown nothing else. */
static float squash(double units) {
    float size = fabsf((float)units);
    return copysignf(logf(size + sqrtf(size * size + 1)), (float)units);
}

static double unit_of(const cost_scale *scale, int output) {
    return output > OUTPUT_MEAN && output < OUTPUT_UPPER ? WANDER_UNIT * scale->wander : scale->noise;
}

float features_encode_cost(const cost_scale *scale, int output, double log_cost) {
    return squash((log_cost - scale->level) / unit_of(scale, output));
}

double features_decode_cost(const cost_scale *scale, int output, double value) {
    if (!isfinite(value)) return UNKNOWN;
    double grown = exp(value);
    return scale->level + clamp(unit_of(scale, output) * (grown - 1 / grown) / 2, -MOST_CHANGE, MOST_CHANGE);
}

static void start_scale(cost_scale *scale, double log_cost) {
    *scale =
        (cost_scale){.smooth = log_cost, .level = log_cost, .noise = FIRST_NOISE, .wander = FIRST_NOISE / 2};
    for (int i = 0; i < SCALE_RECENT_FRAMES; i++) scale->recent[i] = log_cost;
    for (int i = 0; i < SCALE_AVERAGES; i++) scale->averages[i] = log_cost;
}

static double follow_size(double size, double sample, double gain) {
    return size + gain * (fmin(fabs(sample), MOST_PULL * size) - size);
}

static double within(double value, double centre, double reach) {
    return centre + clamp(value - centre, -reach, reach);
}

/* The averages follow a smoothed cost, in which a late frame and the quick one after it cancel. */
static void follow_cost(cost_scale *scale, double log_cost, double recent_mean) {
    double youth = 1 / (double)scale->frames, gain = fmax(NOISE_GAIN, 1 / ((double)scale->frames + 1));
    if (scale->frames > 1) {
        scale->noise = fmax(MIN_NOISE, follow_size(scale->noise, log_cost - scale->recent[1], gain));
        scale->wander = clamp(follow_size(scale->wander, recent_mean - scale->level, gain),
                              MIN_WANDER * scale->noise, MOST_WANDER * scale->noise);
    }
    double median = median_of_recent(scale), pull = MOST_PULL * scale->noise, lag = MOST_LAG * scale->noise;
    double grown = expm1(within(log_cost, median, pull) - scale->smooth);
    scale->smooth = within(scale->smooth + log1p(fmax(SMOOTH_GAIN, youth) * grown), median, lag);
    scale->level =
        within(scale->level + fmax(LEVEL_GAIN, youth) * (scale->smooth - scale->level), median, lag);
    for (int i = 0; i < SCALE_AVERAGES; i++) {
        double *average = &scale->averages[i];
        *average = within(*average + fmax(AVERAGE_GAINS[i], youth) * (scale->smooth - *average), median, lag);
    }
}

void features_add_cost(cost_scale *scale, double log_cost, float inputs[FORECASTER_INPUTS]) {
    if (scale->frames == 0) start_scale(scale, log_cost);
    double last_level = scale->level, total = 0;
    for (int i = SCALE_RECENT_FRAMES - 1; i >= 0; i--) {
        scale->recent[i] = i > 0 ? scale->recent[i - 1] : log_cost;
        total += expf((float)within(scale->recent[i] - last_level, 0, MOST_CHANGE));
    }
    double recent_mean = last_level + log(total / SCALE_RECENT_FRAMES);
    scale->frames++;
    follow_cost(scale, log_cost, recent_mean);

    double level = scale->level, noise = scale->noise, wander = WANDER_UNIT * scale->wander;
    const float scaled[FORECASTER_INPUTS - FEATURE_COST] = {
        squash((log_cost - level) / noise),
        squash((scale->recent[1] - level) / noise),
        squash((log_cost - scale->recent[1]) / noise),
        squash((median_of_recent(scale) - level) / wander),
        squash((recent_mean - level) / wander),
        squash((scale->smooth - level) / wander),
        squash((scale->averages[0] - level) / wander),
        squash((scale->averages[1] - level) / wander),
        squash((scale->averages[2] - level) / wander),
        squash((level - last_level) / (2 * LEVEL_GAIN * wander)),
        logf((float)(noise / TYPICAL_NOISE)),
        logf((float)(wander / noise)),
        sqrtf(1 / (float)scale->frames),
    };
    memcpy(inputs + FEATURE_COST, scaled, sizeof scaled);
}

static float encode_fraction(double fraction) {
    return is_known(fraction) ? (float)(2 * clamp(fraction, 0, MOST_FRACTION) - 1) : UNKNOWN_INPUT;
}

void features_encode_card(const card_vector *card, float *inputs) {
    inputs[FEATURE_UTILIZATION] = encode_fraction(card->utilization);
    inputs[FEATURE_POWER] = encode_fraction(card->power);
    inputs[FEATURE_RATE] = encode_fraction(card->rate);
}

bool features_is_known(float card_input) { return card_input != UNKNOWN_INPUT; }

card_vector features_decode_card(const float *inputs, const float *outputs) {
    double fractions[FEATURE_COST];
    for (int i = 0; i < FEATURE_COST; i++)
        fractions[i] = features_is_known(inputs[i]) ? clamp((outputs[i] + 1) / 2, 0, MOST_FRACTION) : UNKNOWN;
    return (card_vector){fractions[FEATURE_UTILIZATION], fractions[FEATURE_POWER], fractions[FEATURE_RATE]};
}

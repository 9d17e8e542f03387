/* Scales each GPU's vector of utilisation, power, frame rate and latency for the GRU, and scales its answers
 * back. Nothing that the GRU sees depends on the card, the target or the number of GPUs. */
#ifndef PART_CONTROL_FEATURES_H
#define PART_CONTROL_FEATURES_H

#include "control/weights.h"

/* Each is a fraction: of the time, of the card's rated power, of the target. Any may be UNKNOWN. */
typedef struct {
    double utilization, power, rate;
} card_vector;

/* Latency enters as a frame's cost: its GPU time at full speed, which no setting changes. The GRU sees its
 * logarithm, and a few averages of it, against a running level and in units of the load's own unrest. */
enum { SCALE_RECENT_FRAMES = 6, SCALE_AVERAGES = 3 };

typedef struct {
    long frames;
    double recent[SCALE_RECENT_FRAMES]; /* newest first */
    double smooth, level, averages[SCALE_AVERAGES];
    double noise;  /* from one frame to the next */
    double wander; /* of the mean of a few frames, from the level */
} cost_scale;

/* The inputs and the outputs both begin with the card's vector. */
enum { FEATURE_UTILIZATION, FEATURE_POWER, FEATURE_RATE, FEATURE_COST };
/* The mean cost of the next 1, 6 and 24 frames, then the upper quantile of one among the next 6 and 24. */
enum { OUTPUT_MEAN = FEATURE_COST, MEAN_SPANS = 3, OUTPUT_UPPER = OUTPUT_MEAN + MEAN_SPANS, UPPER_SPANS = 2 };
static const int SPAN_FRAMES[MEAN_SPANS] = {1, 6, 24};
static const double UPPER_QUANTILE = 0.95;

/* Takes in a frame, and writes the inputs from FEATURE_COST on. A scale starts as all zeros. */
void features_add_cost(cost_scale *scale, double log_cost, float inputs[FORECASTER_INPUTS]);
float features_encode_cost(const cost_scale *scale, int output, double log_cost);
double features_decode_cost(const cost_scale *scale, int output, double value);

/* Writes the inputs before FEATURE_COST. */
void features_encode_card(const card_vector *card, float *inputs);
bool features_is_known(float card_input);
/* What was unknown in the inputs stays unknown: the GRU never learned to guess it. */
card_vector features_decode_card(const float *inputs, const float *outputs);

#endif

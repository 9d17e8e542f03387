/* The GRU forecaster. One model reads each GPU's last vectors, one for each frame, and predicts the next. */
#ifndef PART_CONTROL_FORECASTER_H
#define PART_CONTROL_FORECASTER_H

#include "control/features.h"
#include "control/observation.h"

/* It sees at most this many vectors, and at least half as many: two passes start half a window apart, and
 * the older one answers. A frame then costs two steps, not a whole window's. */
enum { FORECASTER_WINDOW = 128 };

/* What the forecaster is told of a frame. The cost may be in any unit that stays the same. */
typedef struct {
    double log_cost;
    int card_count;
    card_vector cards[CONTROL_MAX_CARDS];
    bool dropped[CONTROL_MAX_CARDS];
} frame_sample;

/* It starts as all zeros. */
typedef struct {
    cost_scale scale;
    float states[CONTROL_MAX_CARDS][2][FORECASTER_UNITS];
    card_vector next[CONTROL_MAX_CARDS];
    double log_mean[MEAN_SPANS], log_upper[UPPER_SPANS]; /* all cards' forecasts together */
} gru_forecaster;

/* False if a forecast is not a number. */
bool forecaster_observe(gru_forecaster *forecaster, const learned_weights *weights,
                        const frame_sample *sample);

/* The mean cost of the next so many frames, and the cost that UPPER_QUANTILE of them keep below. */
double forecaster_log_mean(const gru_forecaster *forecaster, double frames);
double forecaster_log_upper(const gru_forecaster *forecaster, double frames);

#endif

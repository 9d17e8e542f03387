/* Forecasts the work in the frames that a decision made now will meet: a level, and the chance of
 * exceeding it by any margin, taken from how wrong the level has lately been at that horizon. */
#ifndef PART_CONTROL_FORECAST_H
#define PART_CONTROL_FORECAST_H

#include "base/number.h"

enum { FORECAST_BINS = 256, FORECAST_HISTORY = 128 };

/* Another forecaster's word on the frames at the horizon: the typical one, and an upper quantile. */
typedef struct {
    double log_level, log_upper;
} forecast_hint;

typedef struct {
    double log_level;   /* by the plain filter */
    double log_typical; /* the same, unless there are hints */
    double
        log_centre; /* errors are measured from here: above the typical while the spread is unusually wide */
    double spread, usual_spread; /* of the upper quantile above the typical frame */
    double log_mean_over_level;
    double swing; /* of the level from its own recent average, in log units */
    double noise; /* the typical frame's distance from the level, in log units */
    long frames;

    double log_work[FORECAST_HISTORY], past_centre[FORECAST_HISTORY];
    double level_before_rise; /* while the last rise may yet prove to be a run of hitches */
    double rise, fall;        /* cumulative evidence of a scene cut */
    int rise_frames, fall_frames, frames_at_level;
    double errors[FORECAST_BINS], next_weight; /* a fading histogram */
    double exceeds[FORECAST_BINS + 1];
} load_forecast;

void forecast_init(load_forecast *forecast);
/* Returns +1 or -1 if this frame confirms a jump in the load, else 0. `hint` may be NULL. */
int forecast_observe(load_forecast *forecast, double work, double period_s, double horizon_s,
                     const forecast_hint *hint);
/* For when the unit of work changes. */
void forecast_rescale(load_forecast *forecast, double factor);

/* Call it after new frames, before asking for chances. */
void forecast_prepare(load_forecast *forecast);
/* The typical next frame, and the mean over a second or two. Both are UNKNOWN before the first frame. */
double forecast_level(const load_forecast *forecast);
double forecast_mean(const load_forecast *forecast);
double forecast_chance_above(const load_forecast *forecast, double work);
/* The least work that is exceeded with at most this chance. */
double forecast_work_at_chance(const load_forecast *forecast, double chance);

#endif

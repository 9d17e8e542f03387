/* How well a load's blocks of frames are predicted, by the GRU and by the baselines that it must beat. */
#ifndef PART_CONTROL_FORECAST_SCORE_H
#define PART_CONTROL_FORECAST_SCORE_H

#include "base/error.h"
#include "control/method.h"

typedef enum {
    PREDICTOR_GRU,
    PREDICTOR_LAST_BLOCK,
    PREDICTOR_BLOCK_AVERAGE, /* the exponential moving average of blocks that is best in hindsight */
    PREDICTOR_FRAME_AVERAGE, /* likewise, of single frames */
    PREDICTOR_PLAIN,
    PREDICTOR_COUNT,
} predictor_kind;

/* For JSON, and for people. */
const char *predictor_key(predictor_kind predictor);
const char *predictor_label(predictor_kind predictor);

/* The first block has nothing before it, and is not scored. */
typedef struct {
    int blocks;
    double error[PREDICTOR_COUNT]; /* mean absolute, as a fraction of the actual */
    double below_upper;            /* the fraction of frames that kept below the GRU's upper quantile */
} forecast_score;

typedef struct {
    double actual_ms, predicted_ms, upper_ms;
} block_forecast;

/* `rows` is NULL, or has room for frame_count / block_frames. */
bool forecast_score_load(const learned_weights *weights, const double *frame_ms, int frame_count,
                         int block_frames, forecast_score *score, block_forecast *rows, part_error *error);

#endif

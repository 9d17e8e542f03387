#include "control/forecast_score.h"

#include "base/number.h"

static const struct {
    const char *key, *label;
} PREDICTORS[PREDICTOR_COUNT] = {
    {"gru", "GRU"},
    {"last_block", "repeating the last block"},
    {"block_average", "best moving average of blocks"},
    {"frame_average", "best moving average of frames"},
    {"plain", "plain forecaster"},
};

const char *predictor_key(predictor_kind predictor) { return PREDICTORS[predictor].key; }

const char *predictor_label(predictor_kind predictor) { return PREDICTORS[predictor].label; }

#include "control/forecast_score.h"

#include "control/forecast.h"
#include "control/forecaster.h"

static const double PLAIN_PERIOD_S = 1 / 60.0; /* a load has no target, so the plain forecaster assumes one */
enum { GAINS = 50 };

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

/* Moving averages at every gain, so that the best can be picked afterwards. The last has a gain of 1. */
typedef struct {
    double value[GAINS], error[GAINS];
    bool started;
} average_bank;

static void add_to_averages(average_bank *bank, double value) {
    /* Closer together at the low end, where a little more gain matters most. */
    for (int i = 0; i < GAINS; i++)
        bank->value[i] += (bank->started ? square((i + 1.0) / GAINS) : 1) * (value - bank->value[i]);
    bank->started = true;
}

static void score_averages(average_bank *bank, double actual) {
    for (int i = 0; i < GAINS; i++) bank->error[i] += fabs(bank->value[i] / actual - 1);
}

static double least_error(const average_bank *bank) {
    double least = INFINITY;
    for (int i = 0; i < GAINS; i++) least = fmin(least, bank->error[i]);
    return least;
}

typedef struct {
    gru_forecaster gru;
    load_forecast plain;
    average_bank of_blocks, of_frames;
    bool gru_failed;
} predictors;

static void add_frame(predictors *all, const learned_weights *weights, double frame_ms) {
    frame_sample sample = {
        .log_cost = log(frame_ms), .card_count = 1, .cards = {{UNKNOWN, UNKNOWN, UNKNOWN}}};
    all->gru_failed |= !forecaster_observe(&all->gru, weights, &sample);
    forecast_observe(&all->plain, frame_ms, PLAIN_PERIOD_S, 0, NULL);
    add_to_averages(&all->of_frames, frame_ms);
}

static void score_block(predictors *all, const double *frame_ms, int frames, block_forecast *row,
                        forecast_score *sums) {
    row->predicted_ms = exp(forecaster_log_mean(&all->gru, frames));
    row->upper_ms = exp(forecaster_log_upper(&all->gru, frames));
    sums->blocks++;
    sums->error[PREDICTOR_GRU] += fabs(row->predicted_ms / row->actual_ms - 1);
    sums->error[PREDICTOR_PLAIN] += fabs(forecast_level(&all->plain) / row->actual_ms - 1);
    score_averages(&all->of_blocks, row->actual_ms);
    score_averages(&all->of_frames, row->actual_ms);
    for (int i = 0; i < frames; i++) sums->below_upper += (frame_ms[i] <= row->upper_ms) / (double)frames;
}

bool forecast_score_load(const learned_weights *weights, const double *frame_ms, int frame_count,
                         int block_frames, forecast_score *score, block_forecast *rows, part_error *error) {
    if (frame_count / block_frames < 2)
        return FAIL(error, ERROR_INVALID, "a forecast needs two blocks of %d, and there %s only %d frame%s",
                    block_frames, frame_count == 1 ? "is" : "are", frame_count, frame_count == 1 ? "" : "s");
    predictors all = {0};
    forecast_init(&all.plain);
    *score = (forecast_score){0};
    for (int block = 0; block < frame_count / block_frames; block++, frame_ms += block_frames) {
        block_forecast row = {0, UNKNOWN, UNKNOWN};
        for (int i = 0; i < block_frames; i++) row.actual_ms += frame_ms[i] / block_frames;
        if (block > 0) score_block(&all, frame_ms, block_frames, &row, score);
        if (rows) rows[block] = row;
        for (int i = 0; i < block_frames; i++) add_frame(&all, weights, frame_ms[i]);
        add_to_averages(&all.of_blocks, row.actual_ms);
    }
    score->error[PREDICTOR_LAST_BLOCK] = all.of_blocks.error[GAINS - 1];
    score->error[PREDICTOR_BLOCK_AVERAGE] = least_error(&all.of_blocks);
    score->error[PREDICTOR_FRAME_AVERAGE] = least_error(&all.of_frames);
    for (int i = 0; i < PREDICTOR_COUNT; i++) score->error[i] /= score->blocks;
    score->below_upper /= score->blocks;
    return !all.gru_failed || FAIL(error, ERROR_INVALID, "these weights give forecasts that are not numbers");
}

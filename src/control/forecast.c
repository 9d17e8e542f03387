#include "control/forecast.h"

#include <string.h>

static const double LOWEST_ERROR = -0.1, BIN_WIDTH = 0.005; /* in log units */
static const double FIRST_NOISE = 0.05, MIN_NOISE = 0.015;
static const double DRIFT = 0.004; /* of the level, from one frame to the next at 60 fps */
/* Brief swings of the level are left out of the mean: the pacer evens them out, and no clock need move. */
static const double SWING_S = 3, MAX_SWING = 0.025;
static const double MEMORY_S = 15, MEMORY_OF_AGE = 0.25, BLUR_OF_NOISE = 0.2;
/* Clocks rise at once and fall slowly, so every wobble of a hint's upper quantile would cost energy. It is
 * smoothed, and shares its say with the histogram. */
static const double SPREAD_S = 0.5, SPREAD_SAY = 0.5, QUIET_NOISES = 0.5;
/* The chance of something not yet seen, and its typical size. It makes free speed worth having. */
static const double SURPRISE_CHANCE = 0.0025, SURPRISE_SIZE = 0.2;
/* The test for cuts counts in units of noise: four frames far above the level make one, or seven below. */
static const double MIN_CUT_UNIT = 0.027, MOST_SAY = 4, SLACK = 1, RISE_AT = 11.9, FALL_AT = 18;
/* A rise is taken back if, soon after, the last few frames are within this fraction of the way up. */
static const double TAKE_BACK_BELOW = 0.38;
enum { TAKE_BACK_FRAMES = 4, ON_TRIAL_FRAMES = 24 };

void forecast_init(load_forecast *forecast) {
    *forecast = (load_forecast){.log_level = UNKNOWN,
                                .log_typical = UNKNOWN,
                                .log_centre = UNKNOWN,
                                .level_before_rise = UNKNOWN,
                                .noise = FIRST_NOISE,
                                .next_weight = 1};
}

static int slot(long frame) { return (int)(frame % FORECAST_HISTORY); }

static void record_error(load_forecast *forecast, double log_work, double period_s, double horizon_s) {
    long lag = (long)clamp(horizon_s / period_s, 1, fmin((double)forecast->frames, FORECAST_HISTORY - 1));
    int then = slot(forecast->frames - lag);
    int bin =
        (int)clamp((log_work - forecast->past_centre[then] - LOWEST_ERROR) / BIN_WIDTH, 0, FORECAST_BINS - 1);
    forecast->errors[bin] += forecast->next_weight;
    /* Instead of fading every bin, each frame weighs more than the last. A program's first seconds are
     * unlike the rest, so memory starts short. */
    forecast->next_weight *=
        1 + 1 / fmin(fmax(MEMORY_S / period_s, 200), MEMORY_OF_AGE * (double)forecast->frames + 10);
    if (forecast->next_weight < 1e6) return;
    for (double *count = forecast->errors; count < forecast->errors + FORECAST_BINS; count++)
        *count = *count > 1e-6 ? *count / forecast->next_weight : 0;
    forecast->next_weight = 1;
}

static double median_of_last(const load_forecast *forecast, int count) {
    double last[FORECAST_HISTORY];
    count = clamp_int(count, 1, FORECAST_HISTORY);
    for (int i = 0; i < count; i++) last[i] = forecast->log_work[slot(forecast->frames - i)];
    return quantile(last, (size_t)count, 0.5);
}

/* `count` is the number of frames that speak for the new level. */
static void jump(load_forecast *forecast, double log_level, int count) {
    forecast->log_level = log_level;
    forecast->rise = forecast->fall = 0;
    forecast->rise_frames = forecast->fall_frames = 0;
    forecast->frames_at_level = count;
    forecast->swing = 0;
}

static bool take_back_rise(load_forecast *forecast) {
    if (forecast->frames_at_level > ON_TRIAL_FRAMES) forecast->level_before_rise = UNKNOWN;
    double before = forecast->level_before_rise;
    if (!is_known(before) || forecast->frames < TAKE_BACK_FRAMES ||
        median_of_last(forecast, TAKE_BACK_FRAMES) >
            before + TAKE_BACK_BELOW * (forecast->log_level - before))
        return false;
    jump(forecast, before, ON_TRIAL_FRAMES);
    forecast->level_before_rise = UNKNOWN;
    return true;
}

/* A cumulative-sum test. Each frame's say is limited, so that a lone hitch is never taken for a cut. */
static int detect_cut(load_forecast *forecast, double error) {
    double unit = fmax(forecast->noise, MIN_CUT_UNIT), say = clamp(error / unit, -MOST_SAY, MOST_SAY);
    forecast->rise = fmax(0, forecast->rise + say - SLACK);
    forecast->fall = fmax(0, forecast->fall - say - SLACK);
    forecast->rise_frames = forecast->rise > 0 ? forecast->rise_frames + 1 : 0;
    forecast->fall_frames = forecast->fall > 0 ? forecast->fall_frames + 1 : 0;
    int cut = forecast->rise > RISE_AT ? 1 : forecast->fall > FALL_AT ? -1 : 0;
    if (!cut) return take_back_rise(forecast) ? -1 : 0;
    forecast->level_before_rise =
        cut > 0 ? known_or(forecast->level_before_rise, forecast->log_level) : UNKNOWN;
    int frames = cut > 0 ? forecast->rise_frames : forecast->fall_frames;
    jump(forecast, median_of_last(forecast, frames), frames);
    return cut;
}

static void follow_level(load_forecast *forecast, double error, double period_s) {
    double noise = forecast->noise;
    forecast->frames_at_level = clamp_int(forecast->frames_at_level + 1, 1, 1000);
    double gain =
        fmax(clamp(DRIFT * sqrt(60 * period_s) / noise, 0.01, 0.25), 1.0 / forecast->frames_at_level);
    forecast->log_level += gain * clamp(error, -2 * noise, 2 * noise);
    double slow_gain = fmax(0.02, 1 / ((double)forecast->frames + 4));
    forecast->noise = fmax(MIN_NOISE, noise + slow_gain * (fmin(1.25 * fabs(error), 4 * noise) - noise));
}

static void follow_mean(load_forecast *forecast, double log_work, double log_typical, double period_s) {
    double step = log_typical - forecast->log_typical, limit = 4 * forecast->noise;
    forecast->swing = clamp(forecast->swing * fmax(0, 1 - period_s / SWING_S) + step, -MAX_SWING, MAX_SWING);
    forecast->log_mean_over_level += 0.01 * (clamp(expm1(log_work - forecast->log_typical), -limit, limit) -
                                             forecast->log_mean_over_level);
}

/* A hint that differs from the plain level by less than the noise is not worth moving a clock for. */
static double steadied(const load_forecast *forecast, double log_hinted) {
    double lead = log_hinted - forecast->log_level;
    return forecast->log_level +
           lead * square(lead) / (square(lead) + square(QUIET_NOISES * forecast->noise));
}

/* The histogram knows the load's tail better than any one quantile can, so the quantile only moves it. */
static double centre_of(load_forecast *forecast, const forecast_hint *hint, double period_s) {
    double frames = (double)forecast->frames, spread = hint->log_upper - hint->log_level;
    forecast->spread += clamp(period_s / SPREAD_S, 1 / (frames + 1), 1) * (spread - forecast->spread);
    forecast->usual_spread += clamp(period_s / MEMORY_S, 1 / (MEMORY_OF_AGE * frames + 1), 1) *
                              (forecast->spread - forecast->usual_spread);
    return steadied(forecast, hint->log_level + SPREAD_SAY * (forecast->spread - forecast->usual_spread));
}

int forecast_observe(load_forecast *forecast, double work, double period_s, double horizon_s,
                     const forecast_hint *hint) {
    double log_work = log(work);
    if (forecast->frames == 0) forecast->log_level = forecast->log_typical = log_work;
    if (forecast->frames > 3) record_error(forecast, log_work, period_s, horizon_s);
    forecast->log_work[slot(forecast->frames)] = log_work;
    double error = log_work - forecast->log_level;
    int cut = detect_cut(forecast, error);
    if (!cut) follow_level(forecast, error, period_s);
    double log_typical = hint ? steadied(forecast, hint->log_level) : forecast->log_level;
    if (!cut) follow_mean(forecast, log_work, log_typical, period_s);
    forecast->log_typical = log_typical;
    forecast->log_centre = hint ? centre_of(forecast, hint, period_s) : log_typical;
    for (int i = 0; cut && i < FORECAST_HISTORY; i++) forecast->past_centre[i] = forecast->log_centre;
    forecast->past_centre[slot(forecast->frames++)] = forecast->log_centre;
    return cut;
}

void forecast_rescale(load_forecast *forecast, double factor) {
    double shift = log(factor);
    forecast->log_level += shift;
    forecast->log_typical += shift;
    forecast->log_centre += shift;
    forecast->level_before_rise += shift;
    for (int i = 0; i < FORECAST_HISTORY; i++) {
        forecast->log_work[i] += shift;
        forecast->past_centre[i] += shift;
    }
}

void forecast_prepare(load_forecast *forecast) {
    double tail[FORECAST_BINS + 1] = {0};
    for (int i = FORECAST_BINS - 1; i >= 0; i--) tail[i] = tail[i + 1] + forecast->errors[i];
    double surprise = SURPRISE_CHANCE, decay = exp(-BIN_WIDTH / SURPRISE_SIZE);
    int blur = (int)clamp(BLUR_OF_NOISE * forecast->noise / BIN_WIDTH, 2, 16);
    for (int i = 0; i <= FORECAST_BINS; i++) {
        double sum = 0; /* blurred, since the next errors will not fall exactly where the last did */
        for (int near = i - blur; near <= i + blur; near++) sum += tail[clamp_int(near, 0, FORECAST_BINS)];
        forecast->exceeds[i] = sum / ((2 * blur + 1) * tail[0] + 1e-9) + surprise;
        surprise *= decay;
    }
}

double forecast_level(const load_forecast *forecast) { return exp(forecast->log_level); }

double forecast_mean(const load_forecast *forecast) {
    return exp(forecast->log_typical - forecast->swing + fmax(0, forecast->log_mean_over_level));
}

double forecast_chance_above(const load_forecast *forecast, double work) {
    double position =
        clamp((log(work) - forecast->log_centre - LOWEST_ERROR) / BIN_WIDTH, 0, FORECAST_BINS - 1e-9);
    if (!is_known(position)) return 1;
    int bin = (int)position;
    return forecast->exceeds[bin] + (position - bin) * (forecast->exceeds[bin + 1] - forecast->exceeds[bin]);
}

double forecast_work_at_chance(const load_forecast *forecast, double chance) {
    int bin = 0;
    while (bin < FORECAST_BINS && forecast->exceeds[bin] > chance) bin++;
    return exp(forecast->log_centre + LOWEST_ERROR + bin * BIN_WIDTH);
}

#include "control/speed_model.h"

#include <string.h>

static const double PRIOR_EXPONENT = 0.85, EXPONENT_SPREAD = 0.15, REMEMBERED_SPREAD = 0.08;
static const double MIN_EXPONENT = 0.2, MAX_EXPONENT = 1.2;
static const double SCALE_DRIFT = 0.01, EXPONENT_DRIFT = 0.004; /* in one second */
static const double PIVOT_CLOCK =
    0.8; /* near the clocks in use, so that the exponent barely moves the scale */
static const double MIN_NOISE = 0.004, LOAD_DRIFT = 0.02;
static const double RUN_WIDTH = 0.025, MIN_STEP = 0.06, MIN_RUN_S = 0.4, MAX_GAP_S = 1.5;
static const double WILD_SIGMAS = 4, DOUBT_OF_SURPRISE = 0.02, DOUBT_OF_SHIFT = 0.05;
enum { MIN_RUN_FRAMES = 6 };

/* One card in one frame; both are UNKNOWN if it was not timed, or its clock is in doubt. */
typedef struct {
    double log_clock, log_cost;
} card_timing;

static card_timing time_card(const frame_report *frame, int card, double clock) {
    if (!(frame->share[card] > 0 && frame->seconds[card] > 0 && is_known(clock)))
        return (card_timing){UNKNOWN, UNKNOWN};
    return (card_timing){log(clock / PIVOT_CLOCK), log(frame->seconds[card] / frame->share[card])};
}

static double log_speed(const speed_model *model, int card, double log_clock) {
    return model->state[2 * card] + model->state[2 * card + 1] * log_clock;
}

void speed_model_init(speed_model *model) {
    memset(model, 0, sizeof *model);
    model->noise_variance = square(0.03);
    model->updated_s = UNKNOWN;
}

void speed_model_add_card(speed_model *model, double exponent) {
    int card = model->card_count++, at = 2 * card;
    model->state[at + 1] = clamp(known_or(exponent, PRIOR_EXPONENT), MIN_EXPONENT, MAX_EXPONENT);
    model->covariance[at][at] = card == 0 ? 0.01 : 4;
    model->covariance[at + 1][at + 1] = square(is_known(exponent) ? REMEMBERED_SPREAD : EXPONENT_SPREAD);
    model->probed_s[card] = -INFINITY;
}

/* Takes in `value` = weights . state, and returns the squared surprise less what the state explains. */
static double update(speed_model *model, const double *weights, double value, double variance) {
    int size = 2 * model->card_count;
    double shared[SPEED_STATES] = {0}, doubt = 0;
    for (int j = 0; j < size; j++) {
        if (weights[j] == 0) continue;
        value -= weights[j] * model->state[j];
        for (int i = 0; i < size; i++) shared[i] += model->covariance[j][i] * weights[j];
    }
    for (int i = 0; i < size; i++) doubt += weights[i] * shared[i];
    /* Wild surprises that keep coming mean that an exponent is wrong, however sure of it the filter was. */
    if (value * value > square(WILD_SIGMAS) * (doubt + variance))
        for (int i = 1; i < size; i += 2)
            if (weights[i] != 0 && model->covariance[i][i] < square(EXPONENT_SPREAD))
                model->covariance[i][i] += square(DOUBT_OF_SURPRISE);
    double total = fmax(doubt + variance, value * value / 4); /* beyond two sigma, suspect the reading */
    for (int i = 0; i < size; i++) {
        double gain = shared[i] / total;
        model->state[i] += gain * value;
        for (int j = 0; j < size; j++) model->covariance[i][j] -= gain * shared[j];
    }
    for (int i = 1; i < size; i += 2) model->state[i] = clamp(model->state[i], MIN_EXPONENT, MAX_EXPONENT);
    return value * value * variance / (doubt + variance);
}

static void drift(speed_model *model, double now_s) {
    double elapsed_s = clamp(known_or(now_s - model->updated_s, 0), 0, 10);
    model->updated_s = now_s;
    for (int at = 0; at < 2 * model->card_count; at += 2) {
        if (at > 0) model->covariance[at][at] += square(SCALE_DRIFT) * elapsed_s; /* card 0 sets the unit */
        if (model->covariance[at + 1][at + 1] < square(EXPONENT_SPREAD))
            model->covariance[at + 1][at + 1] += square(EXPONENT_DRIFT) * elapsed_s;
    }
}

/* The mean of the middle half, with its variance. */
static double run_cost(const clock_run *run, double *variance) {
    int count = run->count < SPEED_RUN_FRAMES ? run->count : SPEED_RUN_FRAMES, skip = count / 4;
    double sorted[SPEED_RUN_FRAMES], sum = 0;
    memcpy(sorted, run->log_cost, sizeof sorted);
    double spread = quantile(sorted, (size_t)count, 0.85) - quantile(sorted, (size_t)count, 0.15);
    for (int i = skip; i < count - skip; i++) sum += sorted[i];
    *variance += 1.2 * square(spread / 2) / count;
    return sum / (count - 2 * skip);
}

static void learn_from_step(speed_model *model, int card, double log_clock, double log_cost, double now_s) {
    clock_run *before = &model->before[card], *after = &model->after[card];
    if (after->count == 0 || fabs(log_clock - after->log_clock) > RUN_WIDTH) {
        if (after->count >= MIN_RUN_FRAMES) *before = *after;
        *after = (clock_run){.log_clock = log_clock, .from_s = now_s};
    }
    after->log_cost[after->count++ % SPEED_RUN_FRAMES] = log_cost;
    if (after->count == 2 * SPEED_RUN_FRAMES) after->count = SPEED_RUN_FRAMES;
    after->to_s = now_s;
    double step = after->log_clock - before->log_clock, probed_s = model->probed_s[card];
    if (before->count == 0 || after->count < MIN_RUN_FRAMES || now_s - after->from_s < MIN_RUN_S) return;
    if (fabs(step) >= MIN_STEP && after->from_s - before->to_s < MAX_GAP_S && probed_s > before->from_s &&
        probed_s < after->from_s) {
        /* The cards share the load's noise, so their steps are not independent evidence. */
        double weights[SPEED_STATES] = {0}, variance = square(LOAD_DRIFT);
        weights[2 * card + 1] = step;
        double gained = run_cost(before, &variance) - run_cost(after, &variance);
        update(model, weights, gained, variance * model->card_count);
    }
    before->count = 0;
}

/* Card 0 sets the unit, so it is moved by moving the others. */
static void shift_scale(speed_model *model, int card, double shift) {
    int first = card == 0 ? 1 : card, end = card == 0 ? model->card_count : card + 1;
    for (int i = first; i < end; i++) {
        model->state[2 * i] += card == 0 ? -shift : shift;
        for (int j = first; j < end; j++) model->covariance[2 * i][2 * j] += square(DOUBT_OF_SHIFT);
    }
}

static void follow_setbacks(speed_model *model, const frame_report *frame, const card_timing *timings) {
    double surprise[CONTROL_MAX_CARDS], shift[CONTROL_MAX_CARDS];
    for (int card = 0; card < model->card_count; card++)
        surprise[card] = -timings[card].log_cost - log_speed(model, card, timings[card].log_clock);
    setbacks_judge(model->setbacks, model->card_count, frame, surprise, shift);
    for (int card = 0; card < model->card_count; card++)
        if (shift[card] != 0) shift_scale(model, card, shift[card]);
}

void speed_model_observe(speed_model *model, const frame_report *frame, const double *clock) {
    drift(model, frame->end_s);
    int card_count = model->card_count;
    card_timing timings[CONTROL_MAX_CARDS];
    for (int card = 0; card < card_count; card++) timings[card] = time_card(frame, card, clock[card]);
    if (frame->timed_by_card) follow_setbacks(model, frame, timings);
    int reference = -1;
    for (int card = 0; card < card_count; card++) {
        card_timing timing = timings[card];
        if (is_sliver(frame->share[card]) || !is_known(timing.log_cost)) continue;
        learn_from_step(model, card, timing.log_clock, timing.log_cost, frame->end_s);
        if (reference >= 0 && frame->timed_by_card) {
            double weights[SPEED_STATES] = {0};
            weights[2 * card] = 1;
            weights[2 * card + 1] = timing.log_clock;
            weights[2 * reference] = -1;
            weights[2 * reference + 1] = -timings[reference].log_clock;
            double noise = update(model, weights, timings[reference].log_cost - timing.log_cost,
                                  model->noise_variance + square(MIN_NOISE));
            model->noise_variance +=
                0.02 * (fmin(noise, 16 * model->noise_variance + square(0.02)) - model->noise_variance);
        }
        reference = card;
    }
}

void speed_model_expect_probe(speed_model *model, int card, double now_s) { model->probed_s[card] = now_s; }

void speed_model_relabel(speed_model *model, int card, double believed, double actual) {
    int scale = 2 * card, exponent = scale + 1;
    double shift = log(believed / actual), (*covariance)[SPEED_STATES] = model->covariance;
    model->state[scale] += shift * model->state[exponent];
    for (int i = 0; i < 2 * model->card_count; i++) covariance[scale][i] += shift * covariance[exponent][i];
    for (int i = 0; i < 2 * model->card_count; i++) covariance[i][scale] += shift * covariance[i][exponent];
    model->before[card].count = model->after[card].count = 0;
}

void speed_model_forget_runs(speed_model *model) {
    for (int card = 0; card < model->card_count; card++)
        model->before[card].count = model->after[card].count = 0;
}

double speed_model_speed(const speed_model *model, int card, double clock) {
    return exp(log_speed(model, card, log(clock / PIVOT_CLOCK)));
}

double speed_model_exponent(const speed_model *model, int card) { return model->state[2 * card + 1]; }

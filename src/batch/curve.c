#include "batch/curve.h"

#include <string.h>

enum { LEVEL = FULL_SPEED };
static const double BEND_DEPTH = 0.15; /* over which the slope can change */
static const double SHARPEST_BEND = 4; /* in spreads of the slope */
static const double ROUGHNESS = 0.01;  /* each stop's own error, as a depth: a card rounds what it is given */
static const double FIRST_NOISE = 0.02, LEAST_NOISE = 0.002, NOISE_GAIN = 0.08, NOISE_LEAP = 3.5;
static const double DRIFT_OF_NOISE = 0.3, SURPRISING_DEVIATIONS = 3.5;

/* The slope has one error that all depths share, and one that wanders (an Ornstein-Uhlenbeck process). */
static double slope_kernel(double left, double right) {
    double a = left / BEND_DEPTH, b = right / BEND_DEPTH;
    return left * right + square(BEND_DEPTH) * (2 * fmin(a, b) - 1 + exp(-a) + exp(-b) - exp(-fabs(a - b)));
}

void curve_start(batch_curve *curve, const curve_prior *prior) {
    curve->count = prior->count;
    for (int i = 0; i < prior->count; i++) {
        curve->mean[i] = prior->offsets[i];
        curve->bend[i] = SHARPEST_BEND * prior->slope_spread * prior->depths[i];
        curve->measured[i] = false;
        for (int j = 0; j <= i; j++)
            curve->prior[i][j] = curve->prior[j][i] =
                square(prior->slope_spread) * slope_kernel(prior->depths[i], prior->depths[j]);
        if (i != LEVEL) curve->prior[i][i] += square(ROUGHNESS * prior->slope_spread);
    }
    memcpy(curve->covariance, curve->prior, sizeof curve->covariance);
}

/* The standard deviation of one measurement. */
static double curve_noise(const batch_curve *curve, double length_s) {
    /* A few differences may all be small by luck. */
    return sqrt(curve->noise_s / length_s + square(FIRST_NOISE / (1 + curve->differences)) +
                square(LEAST_NOISE));
}

void curve_compare(batch_curve *curve, double difference, double length_s) {
    double variance = square(difference) / 2;
    if (curve->differences > 0) variance = fmin(variance, square(NOISE_LEAP * curve_noise(curve, length_s)));
    if (curve->differences < 1000) curve->differences++;
    curve->noise_s += fmax(NOISE_GAIN, 1.0 / curve->differences) * (variance * length_s - curve->noise_s);
}

typedef struct {
    double error, variance;
    double with[ROUTE_MAX_STOPS]; /* the measurement's covariance with each unknown */
} innovation;

static innovation innovate(const batch_curve *curve, const curve_point *point) {
    double own = point->stop == LEVEL ? 0 : 1 - point->earlier_share;
    double earlier = point->earlier_stop == LEVEL ? 0 : point->earlier_share;
    innovation news = {.error = point->value - curve->mean[LEVEL] - own * curve->mean[point->stop] -
                                earlier * curve->mean[point->earlier_stop]};
    for (int i = 0; i < curve->count; i++) {
        const double *row = curve->covariance[i];
        news.with[i] = row[LEVEL] + own * row[point->stop] + earlier * row[point->earlier_stop];
    }
    /* The card's delay is not known, so the earlier stop's share is as uncertain as it is large. */
    double step = curve_offset(curve, point->stop) - curve_offset(curve, point->earlier_stop);
    news.variance = news.with[LEVEL] + own * news.with[point->stop] +
                    earlier * news.with[point->earlier_stop] + square(curve_noise(curve, point->length_s)) +
                    square(0.5 * point->earlier_share * step);
    return news;
}

double curve_surprise(const batch_curve *curve, const curve_point *point, double least) {
    if (!curve_is_known(curve) || !is_known(point->value) || curve->differences == 0) return 0;
    double bend = INFINITY;
    for (int i = 0; i < curve->count; i++)
        if (curve->measured[i]) bend = fmin(bend, fabs(curve->bend[i] - curve->bend[point->stop]));
    innovation news = innovate(curve, point);
    return fabs(news.error) > bend + fmax(least, SURPRISING_DEVIATIONS * sqrt(news.variance)) ? news.error
                                                                                              : 0;
}

static void forget(batch_curve *curve, double length_s, double memory_s) {
    double lost = fmin(1, length_s / memory_s);
    for (int i = 1; i < curve->count; i++)
        for (int j = 1; j < curve->count; j++) curve->covariance[i][j] += lost * curve->prior[i][j];
    curve->covariance[LEVEL][LEVEL] += square(DRIFT_OF_NOISE * curve_noise(curve, length_s));
}

void curve_learn(batch_curve *curve, const curve_point *point, double memory_s) {
    if (!is_known(point->value) || (!curve_is_known(curve) && point->stop != FULL_SPEED)) return;
    if (!curve_is_known(curve)) {
        curve->mean[LEVEL] = point->value;
        curve->covariance[LEVEL][LEVEL] = 1;
    }
    innovation news = innovate(curve, point);
    for (int i = 0; i < curve->count; i++) {
        double gain = news.with[i] / news.variance;
        curve->mean[i] += gain * news.error;
        for (int j = 0; j < curve->count; j++) curve->covariance[i][j] -= gain * news.with[j];
    }
    curve->measured[point->stop] = true;
    forget(curve, point->length_s, memory_s);
}

double curve_offset(const batch_curve *curve, int stop) {
    return stop == FULL_SPEED ? 0 : fmin(0, curve->mean[stop]);
}

static double between(const batch_curve *curve, int stop, int other) {
    return stop == FULL_SPEED || other == FULL_SPEED ? 0 : curve->covariance[stop][other];
}

double curve_doubt(const batch_curve *curve, int stop, int other) {
    return sqrt(
        fmax(0, between(curve, stop, stop) + between(curve, other, other) - 2 * between(curve, stop, other)));
}

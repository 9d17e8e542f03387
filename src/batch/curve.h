/* What is believed about one quantity, the job's rate or its power, at every stop of a route: a Kalman filter
 * over logarithms. A measurement is a level, which drifts, plus the stop's offset from full speed. So only
 * measurements that are close in time say how two stops differ. */
#ifndef PART_BATCH_CURVE_H
#define PART_BATCH_CURVE_H

#include "batch/route.h"

typedef struct {
    int count;
    /* Full speed has no offset, so its place holds the level. */
    double mean[ROUTE_MAX_STOPS], covariance[ROUTE_MAX_STOPS][ROUTE_MAX_STOPS];
    double prior[ROUTE_MAX_STOPS][ROUTE_MAX_STOPS];
    double bend[ROUTE_MAX_STOPS]; /* the most that a sharp one could add up to, from full speed */
    bool measured[ROUTE_MAX_STOPS];

    /* These outlast a route. */
    double noise_s; /* the variance of a measurement one second long */
    int differences;
} batch_curve;

typedef struct {
    int stop, earlier_stop;
    double earlier_share; /* of the time, for which the stop before was still in force */
    double value, length_s;
} curve_point;

typedef struct {
    int count;
    double offsets[ROUTE_MAX_STOPS], depths[ROUTE_MAX_STOPS];
    double slope_spread; /* how far the offsets' slope against depth may be off */
} curve_prior;

/* A curve starts as all zeros. */
void curve_start(batch_curve *curve, const curve_prior *prior);
/* Learns the noise from two measurements in a row at one stop. */
void curve_compare(batch_curve *curve, double difference, double length_s);
/* How far a point is from what was expected, if more than `least` and than noise or a bend in the
 * curve explains; else 0. */
double curve_surprise(const batch_curve *curve, const curve_point *point, double least);
/* Also forgets, so that the offsets may change over `memory_s`. */
void curve_learn(batch_curve *curve, const curve_point *point, double memory_s);

/* Whether anything has been measured. */
static inline bool curve_is_known(const batch_curve *curve) { return curve->measured[FULL_SPEED]; }
static inline double curve_level(const batch_curve *curve) { return curve->mean[FULL_SPEED]; }
/* Never above 0: a lower setting gives neither more speed nor more power. */
double curve_offset(const batch_curve *curve, int stop);
/* The standard deviation of the difference between two stops. */
double curve_doubt(const batch_curve *curve, int stop, int other);

#endif

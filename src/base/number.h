/* Readings that may be unknown, and small numeric helpers. */
#ifndef PART_BASE_NUMBER_H
#define PART_BASE_NUMBER_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* An unknown reading is NaN, so it can never pass for zero and every comparison with it is false. */
#define UNKNOWN ((double)NAN)
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline bool is_known(double value) { return !isnan(value); }
static inline double known_or(double value, double otherwise) { return is_known(value) ? value : otherwise; }
static inline double square(double value) { return value * value; }
static inline int compare_numbers(double left, double right) { return (left > right) - (left < right); }
static inline double clamp(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}
static inline int clamp_int(int value, int low, int high) {
    return value < low ? low : value > high ? high : value;
}

void sort_ascending(double *values, size_t count);
/* Sorts `values`. Unknown when there are none. */
double quantile(double *values, size_t count, double fraction);
/* The same in linear time, without interpolating. It shuffles `values`. */
double select_quantile(double *values, size_t count, double fraction);

#endif

/* The times of a capture's rows. Users sort, join and pause their logs, and clocks are set back. */
#ifndef PART_CAPTURE_TIMELINE_H
#define PART_CAPTURE_TIMELINE_H

#include "capture/capture.h"

typedef struct {
    double logged_s;        /* from the first reading to the last, less the breaks; UNKNOWN without times */
    double break_s;         /* in which no GPU was read */
    double longest_step_s;  /* any longer time between two rows is a break */
    bool is_out_of_order;   /* some GPU's times go back, by more than a clock is corrected */
    bool is_mostly_stamped; /* over half of the rows have a time */
} capture_timeline;

typedef struct {
    double time_s;
    const capture_row *row;
} timed_row;

/* False without memory. */
bool timeline_measure(const capture *read, capture_timeline *timeline);

static inline bool timeline_is_usable(const capture_timeline *timeline) {
    return timeline->is_mostly_stamped && !timeline->is_out_of_order;
}

/* The `count` rows that count, in the order of time, from 0 and with the breaks closed. Without usable times,
 * each GPU's rows come `untimed_step_s` apart. NULL without memory; the caller frees it. */
timed_row *timeline_order(const capture *read, const capture_timeline *timeline, size_t count,
                          double untimed_step_s);

#endif

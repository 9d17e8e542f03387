/* Finds when a card was working, and its mean power then, from readings that move in steps and lag. */
#ifndef PART_TUNE_WORKING_H
#define PART_TUNE_WORKING_H

#include "base/number.h"

/* Counters step every 100 ms at most. Ten samples at this period fall evenly across such a step, so its
 * error cancels from their mean; and drivers misbehave when polled much faster. */
static const double WORKING_SAMPLE_PERIOD_S = 0.07;

typedef struct {
    double from_s, to_s;
} time_span;

static inline double span_s(time_span span) { return span.to_s - span.from_s; }

typedef struct {
    double time_s, energy_j;
    double utilization; /* may be UNKNOWN */
} energy_sample;

typedef struct {
    const energy_sample *samples; /* from before the run until working_tail_s after it */
    size_t count;
    double
        averaging_s; /* if the energy is the integral of power readings that are means over so long; or 0 */
} energy_log;

/* How long after a run its readings still change. */
double working_tail_s(double averaging_s);
/* The shortest span whose power can be told. */
double working_shortest_s(double averaging_s);

/* From the first work to the last, or the one stretch that has most of it. False, with the whole run, if the
 * card looked idle. */
bool working_find(const energy_log *log, time_span run, time_span *working);
/* From readings that lie wholly within the span. UNKNOWN if it is too short. */
double working_power_w(const energy_log *log, time_span working);
/* All of a run's energy, its start and its end included, over its duration. */
double whole_run_power_w(const energy_log *log, time_span run);

#endif

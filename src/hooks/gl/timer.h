/* One context's GPU time, from timestamps, which unlike GL_TIME_ELAPSED cannot clash with the program's own
 * queries.
 *
 * A span opens just after a flush and closes just before the next. Its first timestamp then waits in the
 * driver's buffer with the commands that follow, so the time that the CPU takes to produce them is not in the
 * span. Where a driver flushes unasked, the GPU's idle time after that is: a span is an upper bound.
 *
 * The timer's context must be current in every call. */
#ifndef PART_HOOKS_GL_TIMER_H
#define PART_HOOKS_GL_TIMER_H

#include "hooks/gl/driver.h"

enum { TIMER_SPANS = 64 };

typedef struct {
    uint64_t frame; /* the frame that it ends, or 0 */
    double opened_s;
    uint64_t submitted_ns; /* 0 if unknown */
} gl_span;

typedef struct {
    gl_driver driver;
    unsigned queries[TIMER_SPANS][2];
    gl_span spans[TIMER_SPANS];
    unsigned closed, collected; /* counts of spans */
    bool is_open;
    uint64_t last_end_ns;
} gl_timer;

/* Does nothing if a span is open, there are no timestamps, or the GPU is too far behind. */
void gl_timer_open(gl_timer *timer);

void gl_timer_close(gl_timer *timer, uint64_t frame);

/* Reports the frames that the GPU has finished, without waiting. Spans that end no frame, from any context,
 * count towards the next one reported. */
void gl_timer_collect(gl_timer *timer);

/* Forgets the spans that have not been collected. */
void gl_timer_abandon(gl_timer *timer);

/* False if the queries are gone, as when a context has vanished unseen and another has its address. */
bool gl_timer_is_intact(const gl_timer *timer);

#endif

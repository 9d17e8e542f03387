#include "hooks/gl/timer.h"

#include "base/clock.h"
#include "client/presenter.h"

#include <stdatomic.h>

enum { LOW_NAMES = 512 };
static const double CLOCK_SLACK = 1.1;

static _Atomic uint64_t unreported_ns;
static atomic_bool unreported_is_spoilt;

/* Old OpenGL lets a program use a query's name without asking for it, and such programs count from 1. A name
 * that has been handed out but never used is still theirs to take. */
static void pass_over_low_names(const gl_driver *driver) {
    unsigned names[LOW_NAMES];
    driver->make_queries(LOW_NAMES, names);
}

void gl_timer_open(gl_timer *timer) {
    const gl_driver *driver = &timer->driver;
    if (timer->is_open || !driver->has_timestamps || timer->closed - timer->collected == TIMER_SPANS) return;
    unsigned at = timer->closed % TIMER_SPANS;
    if (!timer->queries[0][0]) pass_over_low_names(driver);
    if (!timer->queries[at][0]) driver->make_queries(2, timer->queries[at]);
    if (!timer->queries[at][0]) return;
    timer->spans[at] = (gl_span){.opened_s = clock_now_s()};
    driver->stamp(timer->queries[at][0], GL_TIMESTAMP);
    timer->is_open = true;
}

void gl_timer_close(gl_timer *timer, uint64_t frame) {
    if (!timer->is_open) return;
    unsigned at = timer->closed++ % TIMER_SPANS;
    timer->spans[at].frame = frame;
    if (timer->driver.read_clock) timer->driver.read_clock(GL_TIMESTAMP, &timer->spans[at].submitted_ns);
    timer->driver.stamp(timer->queries[at][1], GL_TIMESTAMP);
    timer->is_open = false;
}

static uint64_t read_query(const gl_timer *timer, unsigned query, unsigned what) {
    uint64_t value = 0;
    timer->driver.read_query(query, what, &value);
    return value;
}

static void count_span(gl_timer *timer, const gl_span *span, uint64_t begin_ns, uint64_t end_ns) {
    /* llvmpipe runs all the commands for one tile after another, and keeps the last tile's timestamps. It
     * begins when it has the commands and is free. */
    uint64_t free_ns = span->submitted_ns > timer->last_end_ns ? span->submitted_ns : timer->last_end_ns;
    if (span->submitted_ns && free_ns < begin_ns) begin_ns = free_ns;
    timer->last_end_ns = end_ns;
    /* A counter can wrap or jump. GL_GPU_DISJOINT_EXT would say so, but reading it takes it from the
     * program. A lost context gives no result. */
    if (!end_ns || 1e-9 * (double)(end_ns - begin_ns) > CLOCK_SLACK * (clock_now_s() - span->opened_s))
        unreported_is_spoilt = true;
    else
        unreported_ns += end_ns - begin_ns;
    if (!span->frame) return;
    double seconds = 1e-9 * (double)atomic_exchange(&unreported_ns, 0);
    if (atomic_exchange(&unreported_is_spoilt, false)) seconds = -1;
    presenter_gpu_time(span->frame, *timer->driver.gpu ? timer->driver.gpu : NULL, seconds);
}

void gl_timer_collect(gl_timer *timer) {
    const gl_driver *driver = &timer->driver;
    if (timer->collected == timer->closed) return;
    /* While a query buffer is bound, results are written into it. */
    int buffer = 0;
    if (driver->bind_buffer) driver->get_integers(GL_QUERY_BUFFER_BINDING, &buffer);
    if (buffer) driver->bind_buffer(GL_QUERY_BUFFER, 0);
    for (; timer->collected != timer->closed; timer->collected++) {
        unsigned at = timer->collected % TIMER_SPANS, *queries = timer->queries[at];
        if (!read_query(timer, queries[1], GL_QUERY_RESULT_AVAILABLE)) break;
        count_span(timer, &timer->spans[at], read_query(timer, queries[0], GL_QUERY_RESULT),
                   read_query(timer, queries[1], GL_QUERY_RESULT));
    }
    if (buffer) driver->bind_buffer(GL_QUERY_BUFFER, (unsigned)buffer);
}

void gl_timer_abandon(gl_timer *timer) {
    timer->collected = timer->closed;
    timer->is_open = false;
    unreported_ns = 0;
}

bool gl_timer_is_intact(const gl_timer *timer) {
    return !timer->queries[0][0] || timer->driver.is_query(timer->queries[0][0]);
}

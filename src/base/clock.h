/* Time, in seconds. Header-only, so that libpart can use it and still link nothing but libc. */
#ifndef PART_BASE_CLOCK_H
#define PART_BASE_CLOCK_H

#include <errno.h>
#include <time.h>

static inline double clock_read_s(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline double clock_now_s(void) { return clock_read_s(CLOCK_MONOTONIC); }

/* Time spent in system suspend since boot. */
static inline double clock_suspended_s(void) { return clock_read_s(CLOCK_BOOTTIME) - clock_now_s(); }

static inline struct timespec clock_timespec(double seconds) {
    time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

static inline void clock_sleep_until(double when_s) {
    struct timespec when = clock_timespec(when_s);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &when, NULL) == EINTR) {
    }
}

static inline void clock_sleep(double seconds) { clock_sleep_until(clock_now_s() + seconds); }

#endif

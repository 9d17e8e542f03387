/* Turns a job's marks into stretches of work with a known duration, and tells when they have stopped. */
#ifndef PART_BATCH_PULSE_H
#define PART_BATCH_PULSE_H

#include "progress/progress.h"

enum { PULSE_GAPS = 8 };

/* From the last mark of one tick to the last of a later one, so a burst of buffered lines counts as one. */
typedef struct {
    double from_s, to_s, work;
    bool gives_rate, waits_for_demand;
} pulse_beat;

/* Starts as all zeros. */
typedef struct {
    progress_mark newest, taken;
    bool seen, fresh, broken;
    double gaps_s[PULSE_GAPS];
    long gap_count;
} job_pulse;

void pulse_mark(job_pulse *pulse, const progress_mark *mark);
/* Call it once a tick. False if no mark has come since the last beat. */
bool pulse_take(job_pulse *pulse, pulse_beat *beat);
/* Whether the job has been silent for much longer than it usually is. */
bool pulse_has_stopped(const job_pulse *pulse, double now_s);

#endif

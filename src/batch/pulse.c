#include "batch/pulse.h"

#include "base/number.h"

static const double SILENT_GAPS = 3, LEAST_SILENCE_S = 0.8;

void pulse_mark(job_pulse *pulse, const progress_mark *mark) {
    pulse->broken |= mark->starts_anew || !pulse->seen;
    if (!pulse->seen) pulse->taken = *mark;
    pulse->newest = *mark;
    pulse->seen = pulse->fresh = true;
}

bool pulse_take(job_pulse *pulse, pulse_beat *beat) {
    if (!pulse->fresh) return false;
    const progress_mark *from = &pulse->taken, *to = &pulse->newest;
    double work = to->work - from->work;
    *beat = (pulse_beat){from->time_s, to->time_s, work,
                         !pulse->broken && to->time_s >= from->time_s && isnormal(work) && work > 0,
                         to->waits_for_demand};
    if (beat->to_s > beat->from_s) pulse->gaps_s[pulse->gap_count++ % PULSE_GAPS] = beat->to_s - beat->from_s;
    pulse->taken = pulse->newest;
    pulse->fresh = pulse->broken = false;
    return true;
}

/* The second longest, since one long gap is a pause and two are the job's rhythm. */
static double usual_gap_s(const job_pulse *pulse) {
    double longest_s = 0, second_s = 0;
    for (int i = 0; i < PULSE_GAPS; i++) {
        second_s = fmax(second_s, fmin(longest_s, pulse->gaps_s[i]));
        longest_s = fmax(longest_s, pulse->gaps_s[i]);
    }
    return pulse->gap_count > 1 ? second_s : longest_s;
}

bool pulse_has_stopped(const job_pulse *pulse, double now_s) {
    return pulse->gap_count > 0 &&
           now_s - pulse->newest.time_s > LEAST_SILENCE_S + SILENT_GAPS * usual_gap_s(pulse);
}

#include "tune/working.h"

static const double STEP_S = 0.1;        /* a reading may be this old */
static const double SMOOTHING_S = 0.35;  /* power from energy, over less, is mostly the steps */
static const double EDGE_MARGIN_S = 0.1; /* for the error in an edge's time */
static const double SHORTEST_WINDOW_S = 0.3, TAPER_S = 0.7;
static const double EDGE_HEIGHT = 0.3, LEAST_RISE = 1.15, LEAST_RISE_W = 2;
static const double IN_USE = 0.1, UTILIZATION_LAG_S = 1.2;
enum { LEVEL_HALVINGS = 16 };

static double blur_s(const energy_log *log) { return SMOOTHING_S + log->averaging_s + STEP_S; }

double working_tail_s(double averaging_s) {
    return SMOOTHING_S + averaging_s + STEP_S + WORKING_SAMPLE_PERIOD_S;
}

double working_shortest_s(double averaging_s) {
    return averaging_s + STEP_S + 2 * EDGE_MARGIN_S + SHORTEST_WINDOW_S;
}

/* The first sample after this time; but neither the very first, nor past the end. */
static size_t sample_after(const energy_log *log, double time_s) {
    size_t low = 1, high = log->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (log->samples[middle].time_s > time_s)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static double energy_at_j(const energy_log *log, double time_s) {
    const energy_sample *after = &log->samples[sample_after(log, time_s)], *before = after - 1;
    double fraction = clamp((time_s - before->time_s) / (after->time_s - before->time_s), 0, 1);
    return before->energy_j + fraction * (after->energy_j - before->energy_j);
}

static double mean_energy_j(const energy_log *log, double from_s, double to_s) {
    double area = 0;
    for (size_t i = sample_after(log, from_s); i < log->count && log->samples[i - 1].time_s < to_s; i++) {
        double left_s = fmax(from_s, log->samples[i - 1].time_s),
               right_s = fmin(to_s, log->samples[i].time_s);
        area += (right_s - left_s) * energy_at_j(log, (left_s + right_s) / 2);
    }
    return area / (to_s - from_s);
}

static double recent_power_w(const energy_log *log, double time_s) {
    return (energy_at_j(log, time_s) - energy_at_j(log, time_s - SMOOTHING_S)) / SMOOTHING_S;
}

/* A program that only holds a card open raises its power too, which utilisation can tell from work. */
static time_span range_in_use(const energy_log *log, time_span run) {
    time_span seen = {INFINITY, -INFINITY};
    for (size_t i = 0; i < log->count; i++) {
        if (!(log->samples[i].utilization >= IN_USE) || log->samples[i].time_s < run.from_s) continue;
        seen.from_s = fmin(seen.from_s, log->samples[i].time_s);
        seen.to_s = log->samples[i].time_s;
    }
    if (span_s(seen) < 0) seen = run;
    return (time_span){fmax(run.from_s, seen.from_s - UTILIZATION_LAG_S),
                       fmin(run.to_s, seen.to_s + 2 * WORKING_SAMPLE_PERIOD_S) + blur_s(log)};
}

static double energy_drawn_above(const energy_log *log, time_span range, double idle_w, double level_w) {
    double sum = 0;
    for (size_t i = sample_after(log, range.from_s); i < log->count && log->samples[i].time_s <= range.to_s;
         i++) {
        double power_w = recent_power_w(log, log->samples[i].time_s);
        if (power_w > level_w) sum += power_w - idle_w;
    }
    return sum;
}

/* The power above which half of the work's energy is drawn: neither a brief burst nor long gaps move it. */
static double busy_level_w(const energy_log *log, time_span range, double idle_w) {
    double half = energy_drawn_above(log, range, idle_w, idle_w) / 2, low_w = idle_w, high_w = idle_w + 1;
    while (energy_drawn_above(log, range, idle_w, high_w) > half) high_w *= 2;
    for (int i = 0; i < LEVEL_HALVINGS; i++) {
        double middle_w = (low_w + high_w) / 2;
        *(energy_drawn_above(log, range, idle_w, middle_w) > half ? &low_w : &high_w) = middle_w;
    }
    return low_w;
}

/* Going from one end of the range towards the other: where the power has risen part of the way to `busy_w`.
 */
static double find_edge_s(const energy_log *log, double from_s, double towards_s, double busy_w) {
    double quiet_w = recent_power_w(log, from_s),
           stride_s = copysign(WORKING_SAMPLE_PERIOD_S / 4, towards_s - from_s);
    if (busy_w < LEAST_RISE * quiet_w + LEAST_RISE_W) return UNKNOWN;
    for (long i = 0; i < lround((towards_s - from_s) / stride_s); i++) {
        double time_s = from_s + (double)i * stride_s;
        if (recent_power_w(log, time_s) > quiet_w + EDGE_HEIGHT * (busy_w - quiet_w)) return time_s;
    }
    return UNKNOWN;
}

static bool was_in_use(const energy_log *log, time_span run) {
    for (size_t i = 0; i < log->count; i++)
        if (log->samples[i].time_s >= run.from_s && log->samples[i].utilization >= IN_USE) return true;
    return false;
}

bool working_find(const energy_log *log, time_span run, time_span *working) {
    *working = run;
    if (log->count < 2) return false;
    time_span range = range_in_use(log, run);
    range.to_s = fmin(range.to_s, log->samples[log->count - 1].time_s);
    double idle_w = fmax(0, fmin(recent_power_w(log, range.from_s), recent_power_w(log, range.to_s)));
    double busy_w = busy_level_w(log, range, idle_w);
    double rise_s = find_edge_s(log, range.from_s, range.to_s, busy_w) - EDGE_HEIGHT * blur_s(log);
    double fall_s = find_edge_s(log, range.to_s, range.from_s, busy_w) - (1 - EDGE_HEIGHT) * blur_s(log);
    if (!is_known(rise_s) && !is_known(fall_s) && !was_in_use(log, run)) return false;
    working->from_s = clamp(known_or(rise_s, range.from_s), run.from_s, run.to_s);
    working->to_s = clamp(known_or(fall_s, range.to_s - blur_s(log)), working->from_s, run.to_s);
    return true;
}

double working_power_w(const energy_log *log, time_span working) {
    if (log->count < 2) return UNKNOWN;
    double from_s = fmax(working.from_s + log->averaging_s + STEP_S + EDGE_MARGIN_S, log->samples[0].time_s);
    double to_s = fmin(working.to_s - EDGE_MARGIN_S, log->samples[log->count - 1].time_s);
    if (!(to_s - from_s >= SHORTEST_WINDOW_S)) return UNKNOWN;
    /* One reading at each end would be out by up to a step; means over each end are not. */
    double taper_s = fmin(TAPER_S, (to_s - from_s) / 2);
    return (mean_energy_j(log, to_s - taper_s, to_s) - mean_energy_j(log, from_s, from_s + taper_s)) /
           (to_s - from_s - taper_s);
}

double whole_run_power_w(const energy_log *log, time_span run) {
    if (log->count < 2) return UNKNOWN;
    double end_s = run.to_s + blur_s(log);
    if (log->samples[0].time_s > run.from_s || log->samples[log->count - 1].time_s < end_s) return UNKNOWN;
    double idle_j = recent_power_w(log, end_s) * blur_s(log);
    return (energy_at_j(log, end_s) - energy_at_j(log, run.from_s) - idle_j) / span_s(run);
}

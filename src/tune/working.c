#include "tune/working.h"

static const double STEP_S = 0.1;        /* a reading may be this old */
static const double SMOOTHING_S = 0.42;  /* power from energy, over less, is mostly the steps */
static const double EDGE_MARGIN_S = 0.1; /* for the error in an edge's time */
static const double SHORTEST_WINDOW_S = 0.3, TAPER_S = 0.7;
static const double EDGE_HEIGHT = 0.3, RIPPLE = 1.25,
                    RIPPLE_W = 2; /* the ripple is what smoothing leaves of the steps */
static const double IN_USE = 0.1, UTILIZATION_LAG_S = 1.2;
static const double PAUSE_S = 1.5, MAIN_SHARE = 2.0 / 3;
enum { LEVEL_HALVINGS = 16 };

double working_tail_s(double averaging_s) { return SMOOTHING_S + averaging_s + STEP_S; }

static double blur_s(const energy_log *log) { return working_tail_s(log->averaging_s); }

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
    double first_s = log->samples[0].time_s, last_s = log->samples[log->count - 1].time_s;
    /* Beyond its ends the log holds still. */
    double area = fmax(0, fmin(to_s, first_s) - from_s) * log->samples[0].energy_j +
                  fmax(0, to_s - fmax(from_s, last_s)) * log->samples[log->count - 1].energy_j;
    for (size_t i = sample_after(log, from_s); i < log->count && log->samples[i - 1].time_s < to_s; i++) {
        double left_s = fmax(from_s, log->samples[i - 1].time_s),
               right_s = fmin(to_s, log->samples[i].time_s);
        area += fmax(0, right_s - left_s) * energy_at_j(log, (left_s + right_s) / 2);
    }
    return area / (to_s - from_s);
}

/* One reading at each end would be out by up to a step; means over each end are not. */
static double power_between_w(const energy_log *log, double from_s, double to_s, double taper_s) {
    return (mean_energy_j(log, to_s - taper_s, to_s) - mean_energy_j(log, from_s, from_s + taper_s)) /
           (to_s - from_s - taper_s);
}

static double recent_power_w(const energy_log *log, double time_s) {
    return power_between_w(log, time_s - SMOOTHING_S, time_s, SMOOTHING_S / 2);
}

/* From the first sample that shows work to the last; of negative length if there is none. Work is shown by a
 * power above `level_w`, or if that is UNKNOWN by the utilisation. Where one stretch holds most of the work,
 * the others are taken for the program's own warm-up or checks, which its rate leaves out. */
static time_span seen_in_use(const energy_log *log, time_span run, double level_w) {
    time_span all = {INFINITY, -INFINITY}, stretch = all, longest = all;
    double earlier_s = 0;
    for (const energy_sample *sample = log->samples; sample < log->samples + log->count; sample++) {
        double time_s = sample->time_s;
        if (time_s < run.from_s) continue;
        if (!(is_known(level_w) ? recent_power_w(log, time_s) > level_w : sample->utilization >= IN_USE))
            continue;
        if (time_s > stretch.to_s + PAUSE_S + log->averaging_s) {
            earlier_s += fmax(0, span_s(stretch));
            stretch.from_s = time_s;
        }
        all = (time_span){fmin(all.from_s, time_s), time_s};
        stretch.to_s = time_s;
        if (span_s(stretch) > span_s(longest)) longest = stretch;
    }
    return span_s(longest) > MAIN_SHARE * (earlier_s + span_s(stretch)) ? longest : all;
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

static double edge_level_w(double quiet_w, double busy_w) {
    return fmax(quiet_w + EDGE_HEIGHT * (busy_w - quiet_w), RIPPLE * quiet_w + RIPPLE_W);
}

/* Going from one end of the range towards the other: where the power has risen part of the way to `busy_w`.
 */
static double find_edge_s(const energy_log *log, double from_s, double towards_s, double busy_w) {
    double quiet_w = recent_power_w(log, from_s),
           stride_s = copysign(WORKING_SAMPLE_PERIOD_S / 4, towards_s - from_s);
    double edge_w = edge_level_w(quiet_w, busy_w);
    if (busy_w < edge_w) return UNKNOWN;
    for (long i = 0; i < lround((towards_s - from_s) / stride_s); i++) {
        double time_s = from_s + (double)i * stride_s;
        if (recent_power_w(log, time_s) > edge_w) return time_s;
    }
    return UNKNOWN;
}

/* Wide enough to begin and end with quiet readings. */
static time_span range_around(const energy_log *log, time_span run, time_span use) {
    double to_s = fmin(run.to_s, use.to_s + 2 * WORKING_SAMPLE_PERIOD_S) + blur_s(log);
    return (time_span){fmax(run.from_s, use.from_s - UTILIZATION_LAG_S),
                       fmin(to_s, log->samples[log->count - 1].time_s)};
}

bool working_find(const energy_log *log, time_span run, time_span *working) {
    *working = run;
    if (log->count < 2) return false;
    /* A program that only holds a card open raises its power too, which utilisation can tell from work. Power
     * then gives the edges, as it lags less. */
    time_span use = seen_in_use(log, run, UNKNOWN),
              range = range_around(log, run, span_s(use) < 0 ? run : use);
    double idle_w = fmax(0, fmin(recent_power_w(log, range.from_s), recent_power_w(log, range.to_s)));
    double busy_w = busy_level_w(log, range, idle_w);
    if (span_s(use) < 0) use = seen_in_use(log, run, edge_level_w(idle_w, busy_w));
    if (span_s(use) < 0) return false;
    range = range_around(log, run, use);
    double rise_s = find_edge_s(log, range.from_s, range.to_s, busy_w) - EDGE_HEIGHT * blur_s(log);
    double fall_s = find_edge_s(log, range.to_s, range.from_s, busy_w) - (1 - EDGE_HEIGHT) * blur_s(log);
    working->from_s = clamp(known_or(rise_s, use.from_s), run.from_s, run.to_s);
    working->to_s = clamp(known_or(fall_s, use.to_s), working->from_s, run.to_s);
    return true;
}

double working_power_w(const energy_log *log, time_span working) {
    if (log->count < 2) return UNKNOWN;
    double from_s = fmax(working.from_s + log->averaging_s + STEP_S + EDGE_MARGIN_S, log->samples[0].time_s);
    double to_s = fmin(working.to_s - EDGE_MARGIN_S, log->samples[log->count - 1].time_s);
    if (!(to_s - from_s >= SHORTEST_WINDOW_S)) return UNKNOWN;
    return power_between_w(log, from_s, to_s, fmin(TAPER_S, (to_s - from_s) / 2));
}

double whole_run_power_w(const energy_log *log, time_span run) {
    if (log->count < 2) return UNKNOWN;
    double end_s = run.to_s + blur_s(log);
    if (log->samples[0].time_s > run.from_s || log->samples[log->count - 1].time_s < end_s) return UNKNOWN;
    double idle_j = recent_power_w(log, end_s) * blur_s(log);
    return (energy_at_j(log, end_s) - energy_at_j(log, run.from_s) - idle_j) / span_s(run);
}

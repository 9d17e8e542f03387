#include "govern/monitor.h"

static const double PAUSE_S = 1;

double monitor_count_frame(run_monitor *monitor, const frame_report *frame, bool late) {
    double start_s = frame->start_s, gap_s = frame->ready_s - monitor->last_end_s;
    bool first = monitor->first_start_s == 0;
    double interval_s = first ? UNKNOWN : start_s - monitor->last_start_s;
    if (first) monitor->first_start_s = start_s;
    if (!first && gap_s > PAUSE_S) monitor->paused_s += gap_s;
    monitor->last_start_s = start_s;
    monitor->last_end_s = frame->end_s;
    monitor->frames++;
    monitor->late_frames += late;
    return interval_s;
}

double monitor_fps(const run_monitor *monitor) {
    double span_s = monitor->last_start_s - monitor->first_start_s;
    return span_s > 0 ? (double)(monitor->frames - 1) / span_s : UNKNOWN;
}

static void add_frame(frame_figures *figures, double interval_s, double share, double seconds, bool late) {
    mean_add(&figures->interval_s, interval_s, 1);
    mean_add(&figures->share, share, 1);
    if (share <= 0) return;
    figures->frames++;
    figures->late_frames += late;
    mean_add(&figures->latency_s, seconds, 1);
}

void monitor_card_frame(card_monitor *monitor, double interval_s, double share, double seconds, bool late) {
    add_frame(&monitor->recent, interval_s, share, seconds, late);
    add_frame(&monitor->whole, interval_s, share, seconds, late);
}

double figures_fps(const frame_figures *figures) {
    return (double)figures->frames / figures->share.weight / mean_value(&figures->interval_s);
}

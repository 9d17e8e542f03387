/* Keeps each GPU's utilisation, power, frame rate and latency: recent for the trace, whole for the summary.
 */
#ifndef PART_GOVERN_MONITOR_H
#define PART_GOVERN_MONITOR_H

#include "control/observation.h"

typedef struct {
    double sum, weight;
} running_mean;

static inline void mean_add(running_mean *mean, double value, double weight) {
    if (!is_known(value)) return;
    mean->sum += value * weight;
    mean->weight += weight;
}

static inline double mean_value(const running_mean *mean) {
    return mean->weight > 0 ? mean->sum / mean->weight : UNKNOWN;
}

typedef struct {
    long frames, late_frames; /* of those that the GPU worked on */
    running_mean interval_s, latency_s, share;
} frame_figures;

typedef struct {
    frame_figures recent, whole;
    running_mean utilization, setting;
    bool had_control, had_company;
    double wanted; /* the setting last decided on */
} card_monitor;

typedef struct {
    long frames, late_frames;
    double first_start_s, last_start_s, last_end_s;
    double paused_s; /* in long gaps between frames */
} run_monitor;

/* Returns the time since the frame before, or UNKNOWN for the first. */
double monitor_count_frame(run_monitor *monitor, const frame_report *frame, bool late);
/* From the first frame to the last. */
double monitor_fps(const run_monitor *monitor);

void monitor_card_frame(card_monitor *monitor, double interval_s, double share, double seconds, bool late);
/* The rate of the frames that the GPU worked on. */
double figures_fps(const frame_figures *figures);

#endif

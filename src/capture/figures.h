/* What a capture comes to, and what it says of the GPU's work. */
#ifndef PART_CAPTURE_FIGURES_H
#define PART_CAPTURE_FIGURES_H

#include "capture/capture.h"
#include "capture/timeline.h"
#include "formats/load.h"

typedef enum {
    BOUND_UNKNOWN,
    BOUND_BY_GPU,
    BOUND_BY_VSYNC,
    BOUND_BY_LIMITER,
    BOUND_BY_CPU,
    BOUND_KINDS
} frame_bound;
typedef enum { WORK_FROM_FRAME_TIME, WORK_FROM_GPU_TIME, WORK_FROM_UTILIZATION, WORK_SOURCES } work_source;

extern const char *const BOUND_NAMES[BOUND_KINDS], *const WORK_SOURCE_NAMES[WORK_SOURCES];

/* Of the chosen stream. A log's power is the sum over its GPUs, and its other readings are their means. */
typedef struct {
    int row_count, frame_count;
    bool is_sampled; /* its rows are some of the frames, taken at intervals */
    capture_timeline timeline;
    double duration_s;
    double mean_frame_ms, p99_frame_ms;
    double power_w, core_mhz, temperature_c, top_mhz;
    double busy; /* the fraction of the time for which the GPU worked */
    frame_bound bound;
    double held_fps; /* by vsync or a limiter */
    work_source source;
} capture_figures;

bool capture_measure(const capture *read, capture_figures *figures, part_error *error);

/* Each frame's work, as GPU time at the capture's highest clock. A log has no frames, so each row of its
 * busiest GPU becomes one. */
bool capture_to_load(const capture *read, const capture_figures *figures, frame_load *load,
                     part_error *error);

/* Says what was left out, and how far the load can be trusted. */
void capture_explain_rows(const capture *read, const capture_figures *figures, const notifier *notes);
void capture_explain_load(const capture *read, const capture_figures *figures, const notifier *notes);

/* All of the above. `figures` and `format` may be NULL, and so may `notes`. */
bool capture_read_load(const char *path, const char *wanted, frame_load *load, capture_format *format,
                       capture_figures *figures, const notifier *notes, part_error *error);

#endif

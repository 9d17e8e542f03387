/* What a run came to. */
#ifndef PART_APPS_RENDER_SUMMARY_H
#define PART_APPS_RENDER_SUMMARY_H

#include "devices.h"

typedef struct {
    double rays, busy_s;
    bool has_failed;
    ARRAY(double) finish_s;
} device_totals;

/* Starts as all zeros. */
typedef struct {
    int frame_count;
    double samples, rays;
    double drawing_s; /* wall time, without set-up, pacing and file writing */
    double energy_j;  /* UNKNOWN unless the cards gave it */
    device_totals devices[SPLIT_MAX_WORKERS];
} run_summary;

/* A GPU's own timestamps; for the CPU, whose threads' times add up to more, the time on the wall. */
double summary_busy_s(const split_worker *worker);

bool summary_add_frame(run_summary *summary, const frame_data *frame, const frame_split *split,
                       double drawing_s, part_error *error);
void summary_free(run_summary *summary);

bool summary_write(const run_summary *summary, const device_set *set, const char *path, part_error *error);
void summary_print(const run_summary *summary, const device_set *set, bool saved_something);

#endif

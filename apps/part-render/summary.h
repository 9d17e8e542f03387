/* What a run came to. */
#ifndef PART_APPS_RENDER_SUMMARY_H
#define PART_APPS_RENDER_SUMMARY_H

#include "settings.h"

#include "formats/json.h"

typedef struct {
    int resumed_count; /* frames that a checkpoint had; nothing else here counts them */
    int frame_count;
    double samples, rays;
    double drawing_s; /* wall time, without set-up, pacing and file writing */
    double energy_j;  /* UNKNOWN unless the cards gave it */
} run_summary;

void summary_add_frame(run_summary *summary, const frame_data *frame, double rays, double drawing_s);

/* Adds the keys of `details`, and releases that. */
bool summary_write(const run_summary *summary, json_t *details, const char *path, part_error *error);
/* `where` may be NULL. */
void summary_print(const run_summary *summary, const char *where, const render_settings *settings);

#endif

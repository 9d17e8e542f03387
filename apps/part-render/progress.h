/* Progress on standard error: one redrawn line on a terminal, a few plain lines elsewhere. */
#ifndef PART_APPS_RENDER_PROGRESS_H
#define PART_APPS_RENDER_PROGRESS_H

#include <stdbool.h>

typedef struct {
    bool quiet, on_terminal;
    bool line_open;
    int frame, frame_count; /* the caller keeps `frame` current */
    int quarters_shown;
    double began_s, shown_s;
} progress_meter;

progress_meter progress_begin(int frame_count, bool quiet);
/* Fits frame_observer, with the meter as its context. */
void progress_report(void *context, double fraction_of_frame);
/* Clears the redrawn line, so that a result or an error can follow. */
void progress_end(progress_meter *meter);

#endif

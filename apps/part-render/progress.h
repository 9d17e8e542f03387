/* Progress on standard error: a redrawn bar on a terminal, a few plain lines elsewhere. */
#ifndef PART_APPS_RENDER_PROGRESS_H
#define PART_APPS_RENDER_PROGRESS_H

#include <stdbool.h>

typedef struct {
    bool quiet, on_terminal;
    int frame, frame_count; /* the caller keeps `frame` current */
    int first_frame;        /* of those that are drawn now, after a checkpoint */
    double fraction_of_frame;
    int quarters_shown;
    double began_s, shown_s;
} progress_meter;

progress_meter progress_begin(int frame_count, bool quiet);
void progress_report(progress_meter *meter, double fraction_of_frame);

/* Clears the bar, so that a result, a warning or an error can follow. Any thread may call it. */
void progress_clear(void);

#endif

#include "progress.h"

#include "base/clock.h"

#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"
static const double REDRAW_INTERVAL_S = 0.1;

progress_meter progress_begin(int frame_count, bool quiet) {
    return (progress_meter){.quiet = quiet,
                            .on_terminal = isatty(STDERR_FILENO),
                            .frame_count = frame_count,
                            .began_s = clock_now_s()};
}

void progress_report(void *context, double fraction_of_frame) {
    progress_meter *meter = context;
    double done = (meter->frame + fraction_of_frame) / meter->frame_count, now_s = clock_now_s();
    int quarters = (int)(4 * done);
    bool due =
        meter->on_terminal ? now_s - meter->shown_s >= REDRAW_INTERVAL_S : quarters > meter->quarters_shown;
    if (meter->quiet || !due || done <= 0 || done >= 1) return;
    fprintf(stderr, "%sRendering frame %d of %d: %d%% done, %.0f s left%s",
            meter->on_terminal ? CLEAR_LINE : "", meter->frame + 1, meter->frame_count, (int)(100 * done),
            (now_s - meter->began_s) * (1 - done) / done, meter->on_terminal ? "" : "\n");
    meter->line_open = meter->on_terminal;
    meter->shown_s = now_s;
    meter->quarters_shown = quarters;
}

void progress_end(progress_meter *meter) {
    if (meter->line_open) fputs(CLEAR_LINE, stderr);
    meter->line_open = false;
}

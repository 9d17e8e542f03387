#include "progress.h"

#include "base/clock.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"
static const char FILLED[] = "########################", EMPTY[] = "------------------------";
static const double REDRAW_INTERVAL_S = 0.1;
static atomic_bool bar_is_showing;

progress_meter progress_begin(int frame_count, bool quiet) {
    return (progress_meter){.quiet = quiet,
                            .on_terminal = isatty(STDERR_FILENO),
                            .frame_count = frame_count,
                            .began_s = clock_now_s()};
}

void progress_report(progress_meter *meter, double fraction_of_frame) {
    double done = (meter->frame + fraction_of_frame) / meter->frame_count, now_s = clock_now_s();
    int quarters = (int)(4 * done), width = sizeof FILLED - 1, filled = (int)(width * done);
    bool due =
        meter->on_terminal ? now_s - meter->shown_s >= REDRAW_INTERVAL_S : quarters > meter->quarters_shown;
    double done_now = done - (double)meter->first_frame / meter->frame_count;
    meter->fraction_of_frame = fraction_of_frame;
    if (meter->quiet || !due || done_now <= 0 || done >= 1) return;
    double left_s = (now_s - meter->began_s) * (1 - done) / done_now;
    if (meter->on_terminal)
        fprintf(stderr, CLEAR_LINE "[%.*s%.*s] %2d%%  frame %d of %d, %.0f s left", filled, FILLED,
                width - filled, EMPTY, (int)(100 * done), meter->frame + 1, meter->frame_count, left_s);
    else
        fprintf(stderr, "Rendering frame %d of %d: %d%% done, %.0f s left\n", meter->frame + 1,
                meter->frame_count, (int)(100 * done), left_s);
    bar_is_showing = meter->on_terminal;
    meter->shown_s = now_s;
    meter->quarters_shown = quarters;
}

void progress_clear(void) {
    if (atomic_exchange(&bar_is_showing, false)) fputs(CLEAR_LINE, stderr);
}

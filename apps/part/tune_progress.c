#include "tune_progress.h"

#include "base/clock.h"
#include "base/text.h"
#include "output.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double SHOW_EVERY_S = 0.5;
static atomic_bool line_is_open; /* the cards' threads have notes too */

/* The cards are held meanwhile, so a terminal that has been paused must not block this. */
static bool terminal_has_room(void) {
    return isatty(STDERR_FILENO) && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
           poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 0) > 0;
}

void clear_tune_progress(void) {
    if (atomic_exchange(&line_is_open, false) && terminal_has_room()) fputs("\r\033[K", stderr);
}

static void say(void *context, const char *line) {
    (void)context;
    clear_tune_progress();
    notify(&HURRIED_NOTES, "%s", line);
}

const notifier TUNE_NOTES = {say, NULL};

static figure format_time(double seconds) {
    figure words;
    long whole = lround(seconds);
    if (whole >= 3600)
        TEXT_FORMAT(words.text, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
    else
        TEXT_FORMAT(words.text, "%ld:%02ld", whole / 60, whole % 60);
    return words;
}

static figure format_left(double left_s) {
    figure words = {""};
    if (left_s >= 0) TEXT_FORMAT(words.text, "; %s left", format_time(left_s).text);
    return words;
}

static figure format_place(const tune_progress *progress) {
    figure words = {"warm-up"};
    if (!progress->is_warm_up)
        TEXT_FORMAT(words.text, "%d/%d", progress->runs_done + 1, progress->runs_done + progress->runs_left);
    return words;
}

void show_tune_progress(const tune_progress *progress) {
    static double shown_s = -INFINITY;
    if (clock_now_s() < shown_s + SHOW_EVERY_S && line_is_open) return;
    shown_s = clock_now_s();
    struct winsize size;
    if (!terminal_has_room() || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return;
    char line[256];
    TEXT_FORMAT(line, "part: [%s] %s: running for %s%s", format_place(progress).text,
                limits_describe(progress->setting).text, format_time(progress->running_s).text,
                format_left(progress->left_s).text);
    fprintf(stderr, "\r%.*s\033[K", size.ws_col > 0 ? size.ws_col - 1 : (int)sizeof line, line);
    line_is_open = true;
}

void show_tune_trial(const tune_progress *progress, const sweep_row *row) {
    char result[512];
    if (row->status == TRIAL_OK)
        TEXT_FORMAT(result, "%.1f W, throughput %.5g", row->power_w, row->throughput);
    else
        TEXT_FORMAT(result, "%s: %s", row->status == TRIAL_NOT_SET ? "not set" : "unstable", row->cause);
    notify(&TUNE_NOTES, "[%s] %s: %s%s", format_place(progress).text, limits_describe(row->setting).text,
           result, format_left(progress->runs_left > 1 ? progress->left_s : UNKNOWN).text);
}

#include "base/clock.h"
#include "commands.h"
#include "common/options.h"
#include "devices_look.h"
#include "output.h"
#include "top_draw.h"
#include "top_screen.h"

#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The screen waits a moment, so that a wrong --gpu is refused before it opens. */
static const double SCREEN_WAIT_S = 0.4, SNAPSHOT_WAIT_S = 5;

static void print_line(const top_page *page) {
    int length = page->length;
    while (length > 0 && page->characters[length - 1] == L' ') length--;
    for (int i = length > 0 && page->characters[0] == L' '; i < length; i++)
        printf("%lc", (wint_t)page->characters[i]);
    printf("\n");
}

static int print_snapshot(top_view *view, bool json, bool unicode) {
    top_feed_await(view, clock_now_s() + SNAPSHOT_WAIT_S);
    if (view->refusal.kind) return EXIT_BAD_INPUT;
    if (!view->listed)
        return fail_with(
            &(part_error){ERROR_TIMED_OUT, "a driver does not answer, so the cards cannot be listed"},
            EXIT_FAILED);
    if (json && view->nvml_fault.kind && view->nvml_fault.kind != ERROR_MISSING)
        notify(&NOTES, "NVIDIA: %s", view->nvml_fault.message);
    if (json) return print_json(view_encode(view));
    top_page page = {.width = PAGE_MAX_COLUMNS, .height = INT_MAX, unicode, print_line};
    draw_page(&page, view, NULL, &(top_scroll){0});
    return EXIT_SUCCESS;
}

static int show(top_view *view, double interval_s, bool live, bool json, bool unicode) {
    if (!live) return print_snapshot(view, json, unicode);
    part_error error;
    top_feed_await(view, clock_now_s() + SCREEN_WAIT_S);
    if (view->refusal.kind || top_screen_run(view, interval_s, unicode, &error)) return EXIT_SUCCESS;
    if (error.kind != ERROR_UNSUPPORTED) return fail_with(&error, EXIT_FAILED);
    notify(&NOTES, "%s, so this is one snapshot", error.message);
    return print_snapshot(view, false, unicode);
}

int command_top(int argc, char **argv) {
    bool once = false, json = false;
    double interval_s = 1;
    option_list names = {0};
    const option_spec options[] = {
        {"gpu", "ID", "only this card and its jobs: its number, id or PCI address (repeatable)",
         .list = &names},
        {"interval", "SECONDS", "between readings (default: 1)", .number = &interval_s, .low = COUNTER_SPAN_S,
         .high = 60},
        {"once", NULL, "print one snapshot, as when the output is no terminal", .flag = &once},
        {"json", NULL, "print one snapshot as JSON; unknown readings are null", .flag = &json},
    };
    const command_spec spec = {
        .command = "part top",
        .usage = "[OPTION]...",
        .description =
            "Shows the GPUs and partd's jobs, with graphs. Changes nothing, and wakes no sleeping card.\n"
            "q quits; the arrow and page keys scroll the jobs.",
        .options = options,
        .option_count = COUNT_OF(options)};
    part_error error;
    if (options_parse(&spec, argc, argv, &error) < 0) return fail_with(&error, EXIT_BAD_INPUT);
    bool unicode = setlocale(LC_CTYPE, "") && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    top_view view = {0};
    int status = top_feed_start(&(gpu_selection){names.items, names.count}, interval_s, &error)
                     ? show(&view, interval_s, !once && !json && isatty(STDOUT_FILENO), json, unicode)
                     : fail_with(&error, EXIT_FAILED);
    if (view.refusal.kind) status = fail_with(&view.refusal, EXIT_BAD_INPUT);
    json_decref(view.status);
    if (!top_feed_stop()) exit_at_once(status);
    return status;
}

#include "output.h"

#include "base/number.h"
#include "base/text.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROOM_WAIT_MS = 50 };

static void say(void *context, const char *line) {
    (void)context;
    char printable[1024];
    TEXT_COPY(printable, line);
    text_make_printable(printable);
    fprintf(stderr, "part: %s\n", printable);
}

static void say_if_room(void *context, const char *line) {
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, ROOM_WAIT_MS) > 0) say(context, line);
}

const notifier NOTES = {say, NULL}, HURRIED_NOTES = {say_if_room, NULL};

int fail_with(const part_error *error, int status) {
    say(NULL, error->message);
    return status;
}

int print_json(json_t *value) {
    char *text = json_to_text(value);
    json_decref(value);
    if (!text) return fail_with(&(part_error){ERROR_SYSTEM, "cannot encode the result as JSON"}, EXIT_FAILED);
    fputs(text, stdout);
    free(text);
    return EXIT_SUCCESS;
}

figure format_figure(double value, int decimals, const char *unit) {
    figure result = {"unknown"};
    if (isfinite(value)) TEXT_FORMAT(result.text, "%.*f%s", decimals, value, unit);
    return result;
}

#include "common/streams.h"

#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROOM_WAIT_MS = 50 };

void streams_fill_closed(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) exit(EXIT_FAILURE);
}

void streams_say(void *program, const char *line) {
    char printable[1024];
    TEXT_COPY(printable, line);
    text_make_printable(printable);
    fprintf(stderr, "%s: %s\n", (const char *)program, printable);
}

static bool has_room(int wait_ms) {
    return poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, wait_ms) > 0;
}

void streams_say_if_room_soon(void *program, const char *line) {
    if (has_room(ROOM_WAIT_MS)) streams_say(program, line);
}

void streams_say_if_room_now(void *program, const char *line) {
    if (has_room(0)) streams_say(program, line);
}

#include "govern/tap.h"

#include "base/clock.h"
#include "base/number.h"
#include "govern/relay.h"
#include "govern/signals.h"
#include "govern/stream.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TURN_BYTES = 65536, COPIES_CAPACITY_BYTES = 1 << 20, SIGNAL_CHECK_MS = 100 };

typedef struct {
    int program;   /* the end that it writes to */
    int source;    /* the other end; or a relay's copies */
    int control;   /* the relay's, or -1 */
    size_t budget; /* of bytes until tap_read next returns false, so that a flood cannot keep its caller */
    int lost_errno;
} tap_stream;

struct output_tap {
    tap_mode mode;
    tap_stream streams[OUTPUT_STREAMS];
    int program_fds[OUTPUT_STREAMS];
    int events; /* an epoll of the sources */
    relay_copy latest;
};

/* One stream then serves for both, which keeps their order. /dev/null has no order to keep. */
static bool outputs_lead_to_one_place(void) {
    struct stat out, err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
           out.st_ino == err.st_ino && (!S_ISCHR(out.st_mode) || isatty(STDOUT_FILENO));
}

static bool open_stream(output_tap *tap, int index, const invoking_user *user, part_error *error) {
    tap_stream *stream = &tap->streams[index];
    int destination = tap->mode == TAP_PASS_ON ? STDOUT_FILENO + index : -1;
    bool wants_terminal = destination < 0 || isatty(destination);
    stream_ends ends;
    if (!(wants_terminal && stream_open_terminal(&ends, destination)) && !stream_open_pipe(&ends))
        return FAIL_ERRNO(error, "cannot make a pipe for the program's output");
    stream->program = tap->program_fds[index] = ends.program;
    stream->source = ends.reader;
    /* Opening /dev/stdout checks the owner anew. */
    if (user->through_sudo && fchown(ends.program, user->uid, (gid_t)-1) != 0)
        return FAIL_ERRNO(error, "cannot give the program's output to its user");
    if (destination >= 0) {
        relay_sockets relay;
        if (!relay_start(ends.reader, destination, &relay, error)) return false;
        close(ends.reader);
        stream->source = relay.copies;
        stream->control = relay.control;
    }
    return epoll_ctl(tap->events, EPOLL_CTL_ADD, stream->source, &(struct epoll_event){.events = EPOLLIN}) ==
               0 ||
           FAIL_ERRNO(error, "cannot watch the program's output");
}

static bool open_streams(output_tap *tap, const invoking_user *user, part_error *error) {
    for (int i = 0; i < OUTPUT_STREAMS; i++) tap->streams[i] = (tap_stream){-1, -1, -1, TURN_BYTES, 0};
    tap->events = epoll_create1(EPOLL_CLOEXEC);
    if (tap->events < 0) return FAIL_ERRNO(error, "cannot watch the program's output");
    if (!open_stream(tap, 0, user, error)) return false;
    tap->program_fds[1] = tap->program_fds[0];
    return (tap->mode == TAP_PASS_ON && outputs_lead_to_one_place()) || open_stream(tap, 1, user, error);
}

output_tap *tap_open(tap_mode mode, const invoking_user *user, part_error *error) {
    output_tap *tap = calloc(1, sizeof *tap);
    if (!tap) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    tap->mode = mode;
    if (open_streams(tap, user, error)) return tap;
    tap_close(tap);
    return NULL;
}

const int *tap_program_fds(const output_tap *tap) { return tap->program_fds; }

void tap_program_started(output_tap *tap) {
    for (int i = 0; i < OUTPUT_STREAMS; i++) stream_close(&tap->streams[i].program);
}

int tap_fd(const output_tap *tap) {
    return tap->streams[0].source >= 0 || tap->streams[1].source >= 0 ? tap->events : -1;
}

static bool read_stream(output_tap *tap, int index, output_chunk *chunk) {
    tap_stream *stream = &tap->streams[index];
    if (stream->source < 0 || stream->budget == 0) return false;
    relay_copy *copy = &tap->latest;
    bool relayed = tap->mode == TAP_PASS_ON;
    ssize_t size = relayed ? read(stream->source, copy, offsetof(relay_copy, bytes) + sizeof copy->bytes)
                           : read(stream->source, copy->bytes, sizeof copy->bytes);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) {
        epoll_ctl(tap->events, EPOLL_CTL_DEL, stream->source, NULL);
        stream_close(&stream->source);
    }
    if (relayed) size -= (ssize_t)offsetof(relay_copy, bytes);
    if (size <= 0) return false;
    stream->budget -= (size_t)size < stream->budget ? (size_t)size : stream->budget;
    double now_s = clock_now_s();
    *chunk = (output_chunk){index, relayed ? fmin(fmax(copy->time_s, 0), now_s) : now_s, copy->bytes,
                            (size_t)size, relayed && copy->after_loss};
    return true;
}

bool tap_read(output_tap *tap, output_chunk *chunk) {
    int first = tap->streams[1].budget > tap->streams[0].budget;
    if (read_stream(tap, first, chunk) || read_stream(tap, !first, chunk)) return true;
    for (int i = 0; i < OUTPUT_STREAMS; i++) tap->streams[i].budget = TURN_BYTES;
    return false;
}

/* PART blocks these, and a reader such as a pager can keep it waiting for ever. */
static bool user_is_impatient(void) {
    static const int SIGNALS[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP};
    for (int i = 0; i < COUNT_OF(SIGNALS); i++)
        if (signals_is_pending(SIGNALS[i])) return true;
    return false;
}

static void await_relay(tap_stream *stream) {
    send(stream->control, "", 1, MSG_NOSIGNAL);
    while (poll(&(struct pollfd){stream->control, POLLIN, 0}, 1, SIGNAL_CHECK_MS) <= 0)
        if (user_is_impatient()) return;
    /* A relay that ends with the request unread gives one error before its last report. */
    if (recv(stream->control, &stream->lost_errno, sizeof stream->lost_errno, 0) < 0)
        recv(stream->control, &stream->lost_errno, sizeof stream->lost_errno, 0);
}

void tap_drain(output_tap *tap) {
    for (tap_stream *stream = tap->streams; stream < tap->streams + OUTPUT_STREAMS; stream++) {
        if (stream->control >= 0) await_relay(stream);
        stream->budget = stream->control >= 0 ? COPIES_CAPACITY_BYTES : stream_capacity(stream->source);
    }
}

bool tap_check_delivered(const output_tap *tap, part_error *error) {
    for (int i = 0; i < OUTPUT_STREAMS; i++) {
        errno = tap->streams[i].lost_errno;
        if (errno)
            return FAIL_ERRNO(error, "some of the program's standard %s was lost", i ? "error" : "output");
    }
    return true;
}

void tap_close(output_tap *tap) {
    if (!tap) return;
    tap_program_started(tap);
    for (int i = 0; i < OUTPUT_STREAMS; i++) {
        stream_close(&tap->streams[i].source);
        stream_close(&tap->streams[i].control);
    }
    stream_close(&tap->events);
    free(tap);
}

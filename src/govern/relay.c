#include "govern/relay.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/privilege.h"
#include "govern/stream.h"
#include "govern/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SOURCE, DESTINATION, NOWHERE, COPIES, CONTROL, RELAY_FDS };
enum { READ_BYTES = 65536, READY_MS = 10000 };
/* Copies are gathered, and in a flood thinned to the newest, so that they cost the governor little. */
static const double COPY_GAP_S = 0.001, COPY_BYTES_PER_S = 1e6, COPY_RETRY_S = 0.02;

typedef struct {
    bool is_terminal;
    terminal_mirror terminal;
    relay_copy copy;
    size_t copy_size;
    double copy_due_s;
    bool part_gone, ended;
    int lost_errno;
} relay_state;

static void gather_copy(relay_state *relay, const char *bytes, size_t size) {
    relay_copy *copy = &relay->copy;
    size_t added = size < RELAY_COPY_BYTES ? size : RELAY_COPY_BYTES, room = RELAY_COPY_BYTES - added;
    size_t kept = relay->copy_size < room ? relay->copy_size : room;
    copy->after_loss |= added < size || kept < relay->copy_size;
    memmove(copy->bytes, copy->bytes + relay->copy_size - kept, kept);
    memcpy(copy->bytes + kept, bytes + size - added, added);
    relay->copy_size = kept + added;
    copy->time_s = clock_now_s();
}

static void send_copy(relay_state *relay, bool at_once) {
    double now_s = clock_now_s();
    if (relay->copy_size == 0 || (now_s < relay->copy_due_s && !at_once)) return;
    size_t size = offsetof(relay_copy, bytes) + relay->copy_size;
    bool full = send(COPIES, &relay->copy, size, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 && errno == EAGAIN;
    relay->copy_due_s = now_s + (full ? COPY_RETRY_S : fmax(COPY_GAP_S, size / COPY_BYTES_PER_S));
    if (!full) relay->copy_size = relay->copy.after_loss = 0;
}

/* Waiting here is what holds the program back for a slow reader. */
static void deliver(relay_state *relay, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = TEMP_FAILURE_RETRY(write(DESTINATION, bytes, size));
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){DESTINATION, POLLOUT, 0}, 1, -1);
        } else {
            /* A full disk may pass, and would not have ended the program. */
            relay->ended = errno == EPIPE || errno == ECONNRESET || relay->is_terminal;
            if (!relay->ended) relay->lost_errno = errno;
            return;
        }
    }
}

/* Returns how many bytes there were. */
static size_t pass_on(relay_state *relay) {
    char bytes[READ_BYTES];
    ssize_t size = relay->is_terminal ? terminal_read(&relay->terminal, bytes, sizeof bytes)
                                      : read(SOURCE, bytes, sizeof bytes);
    if (size <= 0) {
        relay->ended = size == 0 || (errno != EAGAIN && errno != EINTR);
        return 0;
    }
    gather_copy(relay, bytes, (size_t)size);
    send_copy(relay, false);
    deliver(relay, bytes, (size_t)size);
    return (size_t)size;
}

static bool report(relay_state *relay) {
    if (relay->is_terminal) terminal_follow(&relay->terminal);
    send_copy(relay, true);
    return send(CONTROL, &relay->lost_errno, sizeof relay->lost_errno, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

static void hear_part(relay_state *relay) {
    char byte;
    relay->part_gone = recv(CONTROL, &byte, 1, MSG_DONTWAIT) <= 0;
    if (relay->part_gone) return;
    /* No more than the stream can hold, as a descendant may still be writing. */
    size_t limit = stream_capacity(SOURCE);
    for (size_t passed = 0, size = 1; size > 0 && passed < limit && !relay->ended; passed += size)
        size = pass_on(relay);
    report(relay);
}

static void serve_once(relay_state *relay) {
    enum { OUTPUT, READER, PART };
    double wait_s = relay->is_terminal ? TERMINAL_FOLLOW_S : INFINITY;
    if (relay->copy_size > 0) wait_s = clamp(relay->copy_due_s - clock_now_s(), 0, wait_s);
    struct timespec timeout = clock_timespec(isfinite(wait_s) ? wait_s : 0);
    struct pollfd events[] = {[OUTPUT] = {SOURCE, POLLIN, 0},
                              [READER] = {DESTINATION, 0, 0},
                              [PART] = {relay->part_gone ? -1 : CONTROL, POLLIN, 0}};
    ppoll(events, COUNT_OF(events), isfinite(wait_s) ? &timeout : NULL, NULL);
    if (events[OUTPUT].revents) pass_on(relay);
    if (events[PART].revents) hear_part(relay);
    if (events[READER].revents) relay->ended = true;
    if (relay->is_terminal) terminal_follow(&relay->terminal);
    send_copy(relay, false);
}

bool relay_serve(part_error *error) {
    invoking_user user;
    int type = 0;
    getsockopt(CONTROL, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    if (type != SOCK_SEQPACKET)
        return FAIL(error, ERROR_INVALID, "the relay is started by `part run`, not by hand");
    if (!privilege_find_invoker(&user, error)) return false;
    if (!privilege_become(&user) || chdir("/") != 0) return FAIL_ERRNO(error, "cannot start the relay");
    prctl(PR_SET_NAME, "part-relay");
    relay_state relay = {0};
    relay.is_terminal = terminal_mirror_open(&relay.terminal, SOURCE, DESTINATION);
    /* Only for a terminal's sake does it stay in the job, where a signal to the group could kill it. */
    if (!relay.is_terminal) setsid();
    report(&relay);
    while (!relay.ended) serve_once(&relay);
    close(SOURCE);
    report(&relay);
    return true;
}

/* Forks twice, so that PART need not wait for it, and it is not taken for one of the program's processes. */
static void become_relay(int fds[RELAY_FDS]) {
    sigset_t all; /* the mask survives exec */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    if (fork() != 0) _exit(0);
    fds[NOWHERE] = open("/dev/null", O_WRONLY);
    for (int fd = 0; fd < RELAY_FDS; fd++) fds[fd] = fcntl(fds[fd], F_DUPFD, RELAY_FDS);
    for (int fd = 0; fd < RELAY_FDS; fd++)
        if (dup2(fds[fd], fd) < 0) _exit(1);
    closefrom(RELAY_FDS);
    execv("/proc/self/exe", (char *[]){"part-relay", RELAY_COMMAND, NULL});
    _exit(1);
}

bool relay_start(int source, int destination, relay_sockets *sockets, part_error *error) {
    int copies[2] = {-1, -1}, control[2] = {-1, -1}, answer;
    int type = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK;
    bool paired = socketpair(AF_UNIX, type, 0, copies) == 0 && socketpair(AF_UNIX, type, 0, control) == 0;
    pid_t middle = paired ? fork() : -1;
    if (middle == 0) become_relay((int[RELAY_FDS]){source, destination, -1, copies[1], control[1]});
    stream_close(&copies[1]);
    stream_close(&control[1]);
    if (middle > 0) TEMP_FAILURE_RETRY(waitpid(middle, NULL, 0));
    *sockets = (relay_sockets){copies[0], control[0]};
    if (middle > 0 && TEMP_FAILURE_RETRY(poll(&(struct pollfd){control[0], POLLIN, 0}, 1, READY_MS)) > 0 &&
        recv(control[0], &answer, sizeof answer, 0) > 0)
        return true;
    stream_close(&sockets->copies);
    stream_close(&sockets->control);
    return FAIL(error, ERROR_SYSTEM,
                "cannot start the process that passes the program's output on; "
                "check that /proc is mounted and that the limits on processes and files are not reached");
}

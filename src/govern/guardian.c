#include "govern/guardian.h"

#include "base/clock.h"
#include "base/text.h"
#include "govern/processes.h"
#include "gpu/restore.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SOCKET_FD = STDIN_FILENO, READY_MS = 10000, DISMISS_MS = 2000, WATCH_MS = 250 };
static const double RETRY_S = 0.05, PERSIST_S = 15;

/* Forks twice, so that a tool which kills a process and its descendants misses the guardian too. */
static void detach(int socket, char **words) {
    if (setsid() < 0 || fork() != 0) _exit(0);
    sigset_t all; /* the mask survives exec: only SIGKILL can end the guardian early */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    if (dup2(socket, SOCKET_FD) < 0 || fcntl(SOCKET_FD, F_SETFD, 0) < 0) _exit(1);
    dup2(STDERR_FILENO, STDOUT_FILENO); /* whoever reads the job's output need not wait for the guardian */
    execv("/proc/self/exe", words);
    _exit(1);
}

/* False at the socket's end, or if nothing came in time. */
static bool await_byte(int socket, int timeout_ms) {
    char byte;
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){socket, POLLIN, 0}, 1, timeout_ms)) > 0 &&
           recv(socket, &byte, 1, 0) == 1;
}

int guardian_start(const char *state, const char *writer, part_error *error) {
    char pid[16];
    TEXT_FORMAT(pid, "%d", (int)getpid());
    char *words[] = {"part-guardian", GUARDIAN_COMMAND, (char *)state, (char *)writer, pid, NULL};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set_errno(error, "cannot start the guardian");
        return -1;
    }
    pid_t middle = fork();
    if (middle == 0) detach(ends[1], words);
    close(ends[1]);
    if (middle > 0) TEMP_FAILURE_RETRY(waitpid(middle, NULL, 0));
    if (await_byte(ends[0], READY_MS)) return ends[0];
    close(ends[0]);
    error_set(error, ERROR_SYSTEM,
              "cannot start the guardian process, without which nothing may be changed; "
              "check that /proc is mounted and that the process limit is not reached");
    return -1;
}

void guardian_dismiss(int socket, bool wait) {
    if (socket < 0) return;
    if (!wait) return; /* it must not act before this process's exit has ended the leases */
    shutdown(socket, SHUT_WR);
    while (await_byte(socket, DISMISS_MS)) {
    }
    close(socket);
}

static void watch(const char *state, const char *writer, pid_t run, const notifier *notes) {
    long restored_at_mark = -1, reported_at_mark = -1;
    while (poll(&(struct pollfd){SOCKET_FD, POLLIN, 0}, 1, WATCH_MS) <= 0) {
        long mark = process_stop_mark(run);
        if (mark < 0) restored_at_mark = -1;
        if (mark == restored_at_mark) continue;
        part_error cause;
        bool failed = restore_all(state, &(restore_scope){writer, true}, NULL, &cause).failed > 0;
        send(SOCKET_FD, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (!failed || !error_may_pass(cause.kind)) restored_at_mark = mark;
        if (failed && mark != reported_at_mark) notify(notes, "%s", cause.message);
        reported_at_mark = mark;
    }
}

bool guardian_serve(int count, char **words, const notifier *notes, part_error *error) {
    long long run;
    if (count != 3 || !text_to_integer(words[2], &run) || send(SOCKET_FD, "", 1, MSG_NOSIGNAL) != 1)
        return FAIL(error, ERROR_INVALID, "the guardian is started by `part run`, not by hand");
    prctl(PR_SET_NAME, "part-guardian");
    watch(words[0], words[1], (pid_t)run, notes);
    for (double start_s = clock_now_s();; clock_sleep(RETRY_S)) {
        restore_tally tally = restore_all(words[0], &(restore_scope){words[1], false}, NULL, error);
        /* A dying process closes its files one by one, so its leases may outlast its socket; and a card
         * that is being reset refuses writes for some seconds. */
        bool worth_waiting = tally.in_use > 0 || (tally.failed > 0 && error_may_pass(error->kind));
        if (!worth_waiting || clock_now_s() > start_s + PERSIST_S) return tally.failed == 0;
    }
}

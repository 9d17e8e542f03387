#include "govern/signals.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Faults in PART itself are left to kill it, and to the guardian to clean up after. */
static bool is_handled(int number) {
    switch (number) {
    case SIGKILL:
    case SIGSTOP:
    case SIGSEGV:
    case SIGBUS:
    case SIGFPE:
    case SIGILL:
    case SIGTRAP:
    case SIGSYS:
    case SIGURG:
    case SIGWINCH: return false;
    default: break;
    }
    struct sigaction action; /* what the caller ignores, as nohup does, stays ignored */
    return sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

int signals_open(sigset_t *before, part_error *error) {
    signal(SIGCHLD, SIG_DFL);
    sigset_t handled;
    sigemptyset(&handled);
    for (int number = 1; number <= SIGRTMAX; number++)
        if (is_handled(number)) sigaddset(&handled, number);
    sigprocmask(SIG_BLOCK, &handled, before);
    int fd = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0) error_set_errno(error, "cannot watch for signals");
    return fd;
}

static signal_meaning meaning_of(int number) {
    switch (number) {
    case SIGCHLD: return SIGNAL_CHILD;
    case SIGCONT: return SIGNAL_CONTINUE;
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU: return SIGNAL_STOP;
    case SIGUSR1:
    case SIGUSR2: return SIGNAL_USER;
    default: return SIGNAL_END;
    }
}

bool signals_next(int fd, signal_event *event) {
    struct signalfd_siginfo info;
    while (read(fd, &info, sizeof info) == sizeof info) {
        int number = (int)info.ssi_signo;
        if (number != SIGCHLD && (pid_t)info.ssi_pid == getpid())
            continue; /* PART's own write met a closed pipe */
        /* A hang-up goes to the session's leader alone, which PART may be. */
        bool keyboard = number == SIGINT || number == SIGQUIT || meaning_of(number) == SIGNAL_STOP;
        *event = (signal_event){number, meaning_of(number), keyboard && info.ssi_code == SI_KERNEL};
        return true;
    }
    return false;
}

bool signals_shell_awaits_stop(int stop_signal) {
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (terminal < 0) return false;
    bool in_foreground = tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    return in_foreground || stop_signal == SIGTTIN || stop_signal == SIGTTOU;
}

bool signals_is_pending(int number) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, number) == 1;
}

void signals_take(int number) {
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, number);
    raise(number); /* while still blocked, so that it merges with one that is pending */
    pthread_sigmask(SIG_UNBLOCK, &only, &before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

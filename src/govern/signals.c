#include "govern/signals.h"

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

void signals_stop(const signal_event *event) {
    /* With no shell to continue the job, the kernel drops a stop from the keyboard, for the program too. */
    int number = event->from_terminal ? event->number : SIGSTOP;
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, &before);
    raise(number);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

#include "govern/job.h"

#include "base/clock.h"
#include "govern/signals.h"

#include <sys/wait.h>

static const double AFTER_USER_SIGNAL_S = 5;

bool job_check_not_interrupted(child_job *job, part_error *error) {
    for (signal_event event; signals_next(job->signals, &event);) {
        if (event.meaning == SIGNAL_STOP) signals_take(event.from_terminal ? event.number : SIGSTOP);
        if (event.meaning != SIGNAL_END) continue;
        job->exit_status = SIGNAL_STATUS_BASE + event.number;
        return FAIL(error, ERROR_SYSTEM, "interrupted before the program started");
    }
    return true;
}

static void reap(child_job *job, gpu_roster *roster) {
    int status;
    while (!job->ended && waitpid(job->child, &status, WNOHANG | WUNTRACED | WCONTINUED) > 0) {
        job->stopped = WIFSTOPPED(status);
        job->ended = WIFEXITED(status) || WIFSIGNALED(status);
        if (WIFSIGNALED(status)) job->end_signal = WTERMSIG(status);
        if (job->ended)
            job->exit_status = job->end_signal ? SIGNAL_STATUS_BASE + job->end_signal : WEXITSTATUS(status);
        if (job->stopped && signals_shell_awaits_stop(WSTOPSIG(status)))
            roster_suspend(roster, WSTOPSIG(status));
    }
}

static void pass_on(child_job *job, gpu_roster *roster, const signal_event *event) {
    if (!event->from_terminal && !job->ended) kill(job->child, event->number);
    job->interrupted |= event->number == SIGINT && event->from_terminal;
    if (event->meaning == SIGNAL_END && job->asked_to_end_s == 0) job->asked_to_end_s = clock_now_s();
    /* Programs take these as commands, so governing resumes if the program carries on. */
    if (event->meaning == SIGNAL_USER)
        job->hands_off_until_s = fmax(job->hands_off_until_s, clock_now_s() + AFTER_USER_SIGNAL_S);
    /* From a terminal, a stop is the program's to take or ignore; PART follows it if it stops. */
    if (event->meaning == SIGNAL_STOP && !event->from_terminal) roster_suspend(roster, SIGSTOP);
}

void job_handle_signals(child_job *job, gpu_roster *roster) {
    for (signal_event event; signals_next(job->signals, &event);) {
        if (event.meaning == SIGNAL_CHILD)
            reap(job, roster);
        else
            pass_on(job, roster, &event);
    }
}

bool job_wants_hands_off(const child_job *job, double now_s) {
    return job->stopped || job->ended || job->asked_to_end_s > 0 || now_s < job->hands_off_until_s;
}

/* The program as a job: its end, its stops, and the signals that are meant for it. */
#ifndef PART_GOVERN_JOB_H
#define PART_GOVERN_JOB_H

#include "govern/roster.h"

typedef struct {
    int signals; /* from signals_open */
    pid_t child;
    bool stopped, ended;
    int exit_status;
    int end_signal;   /* that killed the program, or 0 */
    bool interrupted; /* by Ctrl-C */
    double hands_off_until_s;
    double asked_to_end_s; /* 0 if it has not been */
} child_job;

/* Before the program starts: false if a signal has asked PART to end. */
bool job_check_not_interrupted(child_job *job, part_error *error);
/* For when `signals` is readable. If the job is suspended, so is this process, with the cards given back. */
void job_handle_signals(child_job *job, gpu_roster *roster);
/* Whether the cards should be at their owner's settings. */
bool job_wants_hands_off(const child_job *job, double now_s);

#endif

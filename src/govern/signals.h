/* Turns the signals that would end or stop a run into events on a descriptor. */
#ifndef PART_GOVERN_SIGNALS_H
#define PART_GOVERN_SIGNALS_H

#include "base/error.h"

#include <signal.h>

/* A shell's exit status for a command that a signal ended is this plus the signal's number. */
enum { SIGNAL_STATUS_BASE = 128 };

typedef enum { SIGNAL_CHILD, SIGNAL_END, SIGNAL_USER, SIGNAL_STOP, SIGNAL_CONTINUE } signal_meaning;

typedef struct {
    int number;
    signal_meaning meaning;
    bool from_terminal; /* so the program has had it too */
} signal_event;

/* Call it before any thread starts. Returns the descriptor, or -1; `before` gets the mask as it was. */
int signals_open(sigset_t *before, part_error *error);
/* False when there are no more. */
bool signals_next(int fd, signal_event *event);

/* Whether the program's stop is a matter of job control, in which the shell waits for PART to stop too. */
bool signals_shell_awaits_stop(int stop_signal);
bool signals_is_pending(int number);
/* Lets a signal have its usual effect on this process. */
void signals_take(int number);

#endif

/* The guardian: a process outside the job's session that restores a run's cards when the run is killed
 * or stopped, which are the two things that the run cannot notice for itself. */
#ifndef PART_GOVERN_GUARDIAN_H
#define PART_GOVERN_GUARDIAN_H

#include "base/error.h"

/* The guardian is this executable, run as: part-guardian guardian STATE WRITER PID */
#define GUARDIAN_COMMAND "guardian"

/* Returns a socket once the guardian is ready, or -1. A byte on it means that the guardian has restored
 * the cards during a stop; its end means that the guardian has died. */
int guardian_start(const char *state, const char *writer, part_error *error);
/* Closes the socket. The guardian makes a last check and exits; if `wait`, so does this wait for it. */
void guardian_dismiss(int socket, bool wait);

/* The guardian's whole life, given the words after the command. */
bool guardian_serve(int count, char **words, const notifier *notes, part_error *error);

#endif

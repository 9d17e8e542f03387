/* Starts the governed program. */
#ifndef PART_GOVERN_CHILD_H
#define PART_GOVERN_CHILD_H

#include "base/privilege.h"
#include "govern/hooks.h"

#include <limits.h>
#include <signal.h>

enum { EXIT_PART_FAILED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Where a program is, by the PATH if it has no slash. */
bool child_find(const char *program, char path[PATH_MAX]);
/* Finds the commonest mistake, a program that is not there, before any card is touched. */
bool child_check_exists(const char *program, const invoking_user *user, part_error *error);

typedef struct {
    char *const *words; /* ends with NULL */
    const invoking_user *user;
    const sigset_t *mask;
    const char *channel;   /* for libpart, or NULL */
    const hook_set *hooks; /* or NULL */
    const int *output_fds; /* its standard output and error; NULL for PART's own */
    /* It gets a session of its own and no input, so that it can be killed with its descendants. */
    bool unattended;
} child_request;

/* On failure returns -1, with one of the statuses above in `exit_status`. */
pid_t child_start(const child_request *request, int *exit_status, part_error *error);

/* Starts a process that kills an unattended child's process group if PART dies. Returns it, or -1. */
pid_t child_tether(pid_t child);
void child_untether(pid_t tether);

#endif

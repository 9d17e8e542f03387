/* Starts the governed program. */
#ifndef PART_GOVERN_CHILD_H
#define PART_GOVERN_CHILD_H

#include "base/privilege.h"

#include <signal.h>

enum { EXIT_PART_FAILED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Finds the commonest mistake, a program that is not there, before any card is touched. */
bool child_check_exists(const char *program, const invoking_user *user, part_error *error);

/* Runs `words` as `user`, with `mask` as its signal mask and `channel` in its environment. On failure
 * returns -1, with one of the statuses above in `exit_status`. */
pid_t child_start(char *const *words, const invoking_user *user, const sigset_t *mask, const char *channel,
                  int *exit_status, part_error *error);

#endif

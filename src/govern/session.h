/* One governed run of a program, from the checks before it starts to the restoring after it ends. */
#ifndef PART_GOVERN_SESSION_H
#define PART_GOVERN_SESSION_H

#include "govern/summary.h"

/* False if the program never started; `summary->exit_status` is then 125, 126 or 127. It takes over the
 * process's signals and does not give them back. */
bool session_run(const run_config *config, run_summary *summary, part_error *error);

#endif

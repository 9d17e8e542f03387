/* All processes that descend from this one. It must be a subreaper, so that none slips away. */
#ifndef PART_CLUSTER_LAUNCH_OFFSPRING_H
#define PART_CLUSTER_LAUNCH_OFFSPRING_H

#include <stdbool.h>
#include <sys/types.h>

/* False once it has died, even if nobody has reaped it. */
bool offspring_includes(pid_t pid);
/* Leaves out the guardians, which must live to restore the cards. */
void offspring_signal(int number);
/* Ends them all, politely at first if `patience_s` is not 0, and waits for the guardians. */
void offspring_end(double patience_s);

#endif

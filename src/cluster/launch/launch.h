/* Runs this executable as the ranks of an MPI job, and sees it to its end: it restarts the job when the
 * coordinator dies, and leaves no process or file of it behind, even if the caller is killed. */
#ifndef PART_CLUSTER_LAUNCH_LAUNCH_H
#define PART_CLUSTER_LAUNCH_LAUNCH_H

#include "cluster/launch/hosts.h"

typedef struct {
    char *const *arguments; /* without the executable's name */
    int rank_count;
    const char *hosts; /* or NULL for this machine alone */
    double patience_s; /* with a silent coordinator */
    bool is_verbose;   /* pass on what MPI itself says */
    notifier lines, warnings;
    void (*progress)(void *context, int frames_done, double fraction_of_frame);
    void *context;
} launch_config;

typedef struct {
    int status, signal_number; /* the job's exit status, and the signal that ended it early, or 0 */
} launch_outcome;

/* Like fork, it returns twice: first in the supervisor, a child that outlives the caller for long enough to
 * clean up. The supervisor ends as the outcome says, and that is then the caller's outcome. */
bool launch_job(const launch_config *config, launch_outcome *outcome, part_error *error);

#endif

/* Watches one run of mpirun, and leaves none of its processes behind. */
#ifndef PART_CLUSTER_LAUNCH_ATTEMPT_H
#define PART_CLUSTER_LAUNCH_ATTEMPT_H

#include "cluster/launch/launch.h"
#include "cluster/launch/mpirun.h"
#include "cluster/post/transport.h"

typedef struct {
    bool has_begun, has_ended; /* the coordinator was heard at all; it gave the job's status */
    bool may_pass;             /* a rank died or stalled, so another start may well succeed */
    int status, frames_done;
    int signal_number; /* that asked for the end, or 0 */
    const char *cause; /* of a failure */
    int loss_count;
    char noise[2048]; /* the start of what MPI itself said */
} attempt_result;

/* `signals` are blocked. The first asks the coordinator to save and stop, and a later one ends the job at
 * once. */
bool attempt_run(const launch_config *config, const mpirun_request *request, const sigset_t *signals,
                 attempt_result *result, part_error *error);

#endif

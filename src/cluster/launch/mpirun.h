/* Starts Open MPI's mpirun so that a job outlives the ranks that it loses. */
#ifndef PART_CLUSTER_LAUNCH_MPIRUN_H
#define PART_CLUSTER_LAUNCH_MPIRUN_H

#include "cluster/launch/hosts.h"

#include <signal.h>

typedef struct {
    char *const *arguments; /* for this executable, without its name */
    int rank_count;
    host_list hosts; /* empty for this machine alone */
    const char *token, *folder;
    int restart_count, loss_count;
    int major_version;
    pid_t caller;  /* the process that the user started; the job ends with it */
    sigset_t mask; /* of signals, for the job */
} mpirun_request;

typedef struct {
    pid_t pid;
    int input, errors; /* pipes to the coordinator's standard input, and from all ranks' standard error */
} mpirun_process;

bool mpirun_find_version(int *major_version, part_error *error);
bool mpirun_start(const mpirun_request *request, mpirun_process *process, part_error *error);
/* Finds out, for each host, whether anything can be started there. */
void mpirun_probe(const mpirun_request *request, bool *answers);

#endif

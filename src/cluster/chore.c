#include "cluster/chore.h"

static void *run(void *argument) {
    chore *work = argument;
    part_error fault = {ERROR_SYSTEM, "it failed"};
    if (!work->job.run(work->job.context, &fault)) work->fault = fault;
    atomic_store(&work->is_running, false);
    return NULL;
}

void chore_start(chore *work, chore_job job) {
    work->job = job;
    atomic_store(&work->is_running, true);
    work->has_thread = pthread_create(&work->thread, NULL, run, work) == 0;
    if (!work->has_thread) run(work);
}

bool chore_finish(chore *work, part_error *error) {
    if (work->has_thread) pthread_join(work->thread, NULL);
    work->has_thread = false;
    bool succeeded = error_none_of(&work->fault, 1, error);
    work->fault.kind = ERROR_NONE;
    return succeeded;
}

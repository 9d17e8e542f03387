/* A slow job, such as loading or saving, on a thread of its own, so that the rank goes on answering. */
#ifndef PART_CLUSTER_CHORE_H
#define PART_CLUSTER_CHORE_H

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    bool (*run)(void *context, part_error *error);
    void *context;
} chore_job;

/* Starts as all zeros, and stays where it is while it runs. */
typedef struct {
    chore_job job;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_running;
    part_error fault;
} chore;

/* The last one has been finished. If no thread can be had, the job is done at once. */
void chore_start(chore *work, chore_job job);
static inline bool chore_is_running(const chore *work) { return atomic_load(&work->is_running); }
/* Waits, and returns the job's result; true if there was none. */
bool chore_finish(chore *work, part_error *error);

#endif

/* Threads that share out numbered tasks. */
#ifndef PART_RENDER_POOL_H
#define PART_RENDER_POOL_H

#include "base/error.h"

typedef struct thread_pool thread_pool;
typedef void (*pool_task)(void *context, int index);

/* The number of processors that this process may run on. */
int pool_processor_count(void);

thread_pool *pool_create(int thread_count, part_error *error);
void pool_destroy(thread_pool *pool);

/* Begins the tasks 0 to count - 1. The batch before must have finished. */
void pool_start(thread_pool *pool, pool_task task, void *context, int count);

typedef struct {
    bool finished;
    int tasks_done;
    double cpu_s; /* summed over the threads; complete once the batch has finished */
} pool_status;

/* Returns when the batch has finished, or after the timeout. */
pool_status pool_wait(thread_pool *pool, double timeout_s);

#endif

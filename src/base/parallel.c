#include "base/parallel.h"

#include "base/number.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct {
    atomic_int next;
    int count;
    void (*job)(void *context, int index);
    void *context;
} job_queue;

int parallel_processors(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
    return clamp_int(CPU_COUNT(&allowed), 1, PARALLEL_MAX_THREADS);
}

static void *take_jobs(void *argument) {
    job_queue *queue = argument;
    for (int index; (index = atomic_fetch_add(&queue->next, 1)) < queue->count;)
        queue->job(queue->context, index);
    return NULL;
}

void parallel_for(int count, int thread_count, void (*job)(void *context, int index), void *context) {
    job_queue queue = {0, count, job, context};
    pthread_t threads[PARALLEL_MAX_THREADS];
    int wanted = clamp_int(thread_count < count ? thread_count : count, 1, PARALLEL_MAX_THREADS) - 1,
        started = 0;
    while (started < wanted && pthread_create(&threads[started], NULL, take_jobs, &queue) == 0) started++;
    take_jobs(&queue);
    while (started > 0) pthread_join(threads[--started], NULL);
}

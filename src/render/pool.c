#include "render/pool.h"

#include "base/clock.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct thread_pool {
    pthread_mutex_t lock; /* guards all but the atomics */
    pthread_cond_t started, finished;
    pool_task task;
    void *context;
    int task_count;
    atomic_int next_task, tasks_done;
    unsigned batch;
    int threads_busy;
    double cpu_s;
    bool closing;
    int thread_count;
    pthread_t threads[];
};

int pool_processor_count(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

/* Returns the CPU time taken, in seconds. */
static double run_tasks(thread_pool *pool) {
    double before_s = clock_read_s(CLOCK_THREAD_CPUTIME_ID);
    for (int index; (index = atomic_fetch_add(&pool->next_task, 1)) < pool->task_count;) {
        pool->task(pool->context, index);
        atomic_fetch_add(&pool->tasks_done, 1);
    }
    return clock_read_s(CLOCK_THREAD_CPUTIME_ID) - before_s;
}

static void *work(void *argument) {
    thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    for (unsigned last_batch = 0;; last_batch++) {
        while (pool->batch == last_batch && !pool->closing) pthread_cond_wait(&pool->started, &pool->lock);
        if (pool->closing) break;
        pthread_mutex_unlock(&pool->lock);
        double cpu_s = run_tasks(pool);
        pthread_mutex_lock(&pool->lock);
        pool->cpu_s += cpu_s;
        if (--pool->threads_busy == 0) pthread_cond_signal(&pool->finished);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

thread_pool *pool_create(int thread_count, part_error *error) {
    thread_pool *pool = calloc(1, sizeof *pool + (size_t)thread_count * sizeof(pthread_t));
    if (!pool) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->started, NULL);
    pthread_cond_init(&pool->finished, NULL);
    for (; pool->thread_count < thread_count; pool->thread_count++) {
        errno = pthread_create(&pool->threads[pool->thread_count], NULL, work, pool);
        if (errno == 0) continue;
        error_set_errno(error, "cannot start %d threads", thread_count);
        pool_destroy(pool);
        return NULL;
    }
    return pool;
}

void pool_destroy(thread_pool *pool) {
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->started);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->thread_count; i++) pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->finished);
    pthread_cond_destroy(&pool->started);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void pool_start(thread_pool *pool, pool_task task, void *context, int count) {
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->context = context;
    pool->task_count = count;
    pool->next_task = 0;
    pool->tasks_done = 0;
    pool->cpu_s = 0;
    pool->threads_busy = pool->thread_count;
    pool->batch++;
    pthread_cond_broadcast(&pool->started);
    pthread_mutex_unlock(&pool->lock);
}

pool_status pool_wait(thread_pool *pool, double timeout_s) {
    struct timespec deadline = clock_timespec(clock_now_s() + timeout_s);
    pthread_mutex_lock(&pool->lock);
    while (pool->threads_busy > 0)
        if (pthread_cond_clockwait(&pool->finished, &pool->lock, CLOCK_MONOTONIC, &deadline) != 0) break;
    pool_status status = {pool->threads_busy == 0, pool->tasks_done, pool->cpu_s};
    pthread_mutex_unlock(&pool->lock);
    return status;
}

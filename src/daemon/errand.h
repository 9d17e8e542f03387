/* Keeps whatever may block off the loop. Each errand has a thread of its own, as a pool could fill up with
 * calls to one driver that hangs. */
#ifndef PART_DAEMON_ERRAND_H
#define PART_DAEMON_ERRAND_H

#include <pthread.h>
#include <stdbool.h>
#include <uv.h>

typedef void errand_step(void *context);
typedef struct errand errand;

typedef struct {
    uv_async_t bell;
    pthread_mutex_t lock;
    errand *returned; /* under the lock; newest first */
    int away;
} errand_desk;

/* Returns a libuv status. */
int errands_open(errand_desk *desk, uv_loop_t *loop);
/* From the loop: runs `work` on a new thread, then `done` on the loop. If false, neither runs. */
bool errand_send(errand_desk *desk, errand_step *work, errand_step *done, void *context);
/* From any thread: runs `done` on the loop. */
bool errand_hand_in(errand_desk *desk, errand_step *done, void *context);

#endif

#include "daemon/errand.h"

#include <stdlib.h>

struct errand {
    errand_desk *desk;
    errand_step *work, *done;
    void *context;
    pthread_t thread;
    errand *next;
};

static void finish_returned(uv_async_t *bell) {
    errand_desk *desk = bell->data;
    errand *oldest = NULL;
    pthread_mutex_lock(&desk->lock);
    while (desk->returned) {
        errand *newest = desk->returned;
        desk->returned = newest->next;
        newest->next = oldest;
        oldest = newest;
    }
    pthread_mutex_unlock(&desk->lock);
    for (errand *next; oldest; oldest = next) {
        next = oldest->next;
        if (oldest->work) {
            pthread_join(oldest->thread, NULL);
            desk->away--;
        }
        oldest->done(oldest->context);
        free(oldest);
    }
}

int errands_open(errand_desk *desk, uv_loop_t *loop) {
    *desk = (errand_desk){.bell.data = desk, .lock = PTHREAD_MUTEX_INITIALIZER};
    return uv_async_init(loop, &desk->bell, finish_returned);
}

static void hand_in(errand *task) {
    errand_desk *desk = task->desk;
    pthread_mutex_lock(&desk->lock);
    task->next = desk->returned;
    desk->returned = task;
    pthread_mutex_unlock(&desk->lock);
    uv_async_send(&desk->bell);
}

static void *run(void *context) {
    errand *task = context;
    task->work(task->context);
    hand_in(task);
    return NULL;
}

static errand *create(errand_desk *desk, errand_step *work, errand_step *done, void *context) {
    errand *task = malloc(sizeof *task);
    if (task) *task = (errand){.desk = desk, .work = work, .done = done, .context = context};
    return task;
}

bool errand_send(errand_desk *desk, errand_step *work, errand_step *done, void *context) {
    errand *task = create(desk, work, done, context);
    bool sent = task && pthread_create(&task->thread, NULL, run, task) == 0;
    if (!sent) free(task);
    desk->away += sent;
    return sent;
}

bool errand_hand_in(errand_desk *desk, errand_step *done, void *context) {
    errand *task = create(desk, NULL, done, context);
    if (task) hand_in(task);
    return task != NULL;
}

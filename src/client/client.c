/* libpart. It lives in other people's programs, so it never prints, raises no signal, and makes no
 * system call in an ordinary frame but the pacing sleep. */
#include "part.h"

#include "base/clock.h"
#include "client/member.h"
#include "client/pacer.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct part_client {
    int socket;
    pid_t owner;
    channel_memory *memory;
    size_t memory_bytes;
    pthread_mutex_t lock; /* for naming a GPU, and for progress */
    double work;
    pacer pacer;
    channel_plan plan; /* held for the whole frame, so that its shares add up */
    channel_frame frame;
    bool in_frame, wake_governor;
};

part_client *part_connect(void) {
    const char *name = secure_getenv(CHANNEL_VARIABLE);
    part_client *client = name ? calloc(1, sizeof *client) : NULL;
    if (!client) return NULL;
    pthread_mutex_init(&client->lock, NULL);
    client->owner = getpid();
    client->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (client->socket >= 0) client->memory = member_join(client->socket, name, &client->memory_bytes);
    if (client->memory) return client;
    part_disconnect(client);
    return NULL;
}

void part_frame_begin(part_client *client) {
    if (!client) return;
    if (client->wake_governor) member_wake_governor(client->socket);
    client->wake_governor = false;
    double now_s = clock_now_s();
    client->frame = (channel_frame){.ready_s = now_s};
    member_read_plan(client->memory, now_s, &client->plan);
    double start_s = pacer_next_start_s(&client->pacer, now_s, client->plan.period_s);
    if (start_s > now_s) {
        clock_sleep_until(start_s);
        now_s = clock_now_s();
        member_read_plan(client->memory, now_s, &client->plan);
    }
    client->frame.start_s = now_s;
    client->in_frame = true;
}

/* The GPU's slot, which is made on first use; -1 when there is no room. */
static int slot_of(part_client *client, const char *name) {
    int slot = member_find_name(client->memory, name);
    if (slot >= 0) return slot;
    pthread_mutex_lock(&client->lock);
    slot = member_add_name(client->memory, name);
    pthread_mutex_unlock(&client->lock);
    return slot;
}

double part_frame_share(part_client *client, const char *gpu_id) {
    if (!client) return 1;
    int slot = gpu_id ? slot_of(client, gpu_id) : -1;
    if (slot < 0) return 0;
    double planned = 0;
    for (int i = 0; i < CHANNEL_GPUS; i++) planned += client->plan.share[i];
    /* Until the governor has heard of the GPUs, the first one named does everything. */
    return planned > 0 ? client->plan.share[slot] : slot == 0;
}

void part_gpu_done(part_client *client, const char *gpu_id, double share, double seconds) {
    int slot = client && gpu_id ? slot_of(client, gpu_id) : -1;
    if (slot < 0 || !(share > 0 && share < 1e6 && seconds > 0 && seconds < 1e6)) return;
    client->frame.share[slot] += (float)share;
    client->frame.seconds[slot] += (float)seconds;
}

void part_frame_end(part_client *client) {
    if (!client || !client->in_frame) return;
    client->in_frame = false;
    channel_frame *frame = &client->frame;
    frame->end_s = clock_now_s();
    member_post_frame(client->memory, frame);
    client->wake_governor =
        client->plan.wake_over_s > 0 && frame->end_s - frame->start_s > client->plan.wake_over_s;
}

void part_progress(part_client *client, double amount) {
    if (!client || client->memory_bytes < sizeof(channel_with_progress) || !(amount > 0 && amount < 1e100))
        return;
    channel_progress *progress = &((channel_with_progress *)client->memory)->progress;
    pthread_mutex_lock(&client->lock);
    client->work += amount;
    uint32_t next = atomic_load_explicit(&progress->count, memory_order_relaxed) + 1;
    progress->totals[next % 2] = (channel_total){client->work, clock_now_s()};
    atomic_store(&progress->count, next);
    pthread_mutex_unlock(&client->lock);
}

void part_disconnect(part_client *client) {
    if (!client) return;
    if (client->memory) munmap(client->memory, client->memory_bytes);
    /* A forked helper may hold the socket too, and would keep the next program from being governed. */
    if (client->socket >= 0 && client->owner == getpid()) shutdown(client->socket, SHUT_RDWR);
    if (client->socket >= 0) close(client->socket);
    pthread_mutex_destroy(&client->lock);
    free(client);
}

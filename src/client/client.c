/* libpart. It lives in other people's programs, so it never prints, raises no signal, and makes no
 * system call in an ordinary frame but the pacing sleep. */
#include "part.h"

#include "base/clock.h"
#include "client/channel.h"
#include "client/pacer.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CONNECT_TIMEOUT_S = 3 };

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

static int receive_memory(int socket) {
    uint32_t version = CHANNEL_VERSION;
    channel_answer answer;
    channel_answer_init(&answer);
    if (send(socket, &version, sizeof version, MSG_NOSIGNAL) != sizeof version ||
        TEMP_FAILURE_RETRY(recvmsg(socket, &answer.header, MSG_CMSG_CLOEXEC)) != 1)
        return -1;
    const struct cmsghdr *control = CMSG_FIRSTHDR(&answer.header);
    int fd = -1;
    if (control && control->cmsg_type == SCM_RIGHTS) memcpy(&fd, CMSG_DATA(control), sizeof fd);
    return fd;
}

static channel_memory *join(int socket, const char *name, size_t *bytes) {
    struct sockaddr_un address;
    socklen_t length = channel_address(name, &address);
    struct timeval timeout = {CONNECT_TIMEOUT_S, 0};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    if (length == 0 || TEMP_FAILURE_RETRY(connect(socket, (struct sockaddr *)&address, length)) != 0)
        return NULL;
    int fd = receive_memory(socket);
    if (fd < 0) return NULL;
    struct stat status;
    void *memory = MAP_FAILED;
    size_t offered = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    *bytes =
        offered >= sizeof(channel_with_progress) ? sizeof(channel_with_progress) : sizeof(channel_memory);
    if (offered >= *bytes)
        memory = mmap(NULL, *bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

part_client *part_connect(void) {
    const char *name = secure_getenv(CHANNEL_VARIABLE);
    part_client *client = name ? calloc(1, sizeof *client) : NULL;
    if (!client) return NULL;
    pthread_mutex_init(&client->lock, NULL);
    client->owner = getpid();
    client->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (client->socket >= 0) client->memory = join(client->socket, name, &client->memory_bytes);
    if (client->memory) return client;
    part_disconnect(client);
    return NULL;
}

static void read_plan(part_client *client, double now_s) {
    channel_memory *memory = client->memory;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint32_t count = atomic_load(&memory->plan_count);
        channel_plan plan = memory->plans[count % 2];
        atomic_thread_fence(memory_order_acquire);
        if (atomic_load(&memory->plan_count) != count) continue;
        client->plan = plan;
        break;
    }
    if (now_s - 1e-6 * (double)atomic_load(&memory->heartbeat_us) > CHANNEL_SILENCE_S) {
        client->plan.period_s = client->plan.wake_over_s = 0;
        memcpy(client->plan.share, client->plan.flat_out_share, sizeof client->plan.share);
    }
}

void part_frame_begin(part_client *client) {
    if (!client) return;
    if (client->wake_governor) send(client->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    client->wake_governor = false;
    double now_s = clock_now_s();
    client->frame = (channel_frame){.ready_s = now_s};
    read_plan(client, now_s);
    double start_s = pacer_next_start_s(&client->pacer, now_s, client->plan.period_s);
    if (start_s > now_s) {
        clock_sleep_until(start_s);
        now_s = clock_now_s();
        read_plan(client, now_s);
    }
    client->frame.start_s = now_s;
    client->in_frame = true;
}

static int find_name(const channel_memory *memory, const char *name) {
    uint32_t count = atomic_load(&memory->name_count);
    for (uint32_t slot = 0; slot < count && slot < CHANNEL_GPUS; slot++)
        if (strncmp(memory->names[slot], name, CHANNEL_NAME_BYTES - 1) == 0) return (int)slot;
    return -1;
}

/* The GPU's slot, which is made on first use; -1 when there is no room. */
static int slot_of(part_client *client, const char *name) {
    channel_memory *memory = client->memory;
    int slot = find_name(memory, name);
    if (slot >= 0) return slot;
    pthread_mutex_lock(&client->lock);
    slot = find_name(memory, name);
    uint32_t count = atomic_load(&memory->name_count);
    if (slot < 0 && count < CHANNEL_GPUS) {
        slot = (int)count;
        memcpy(memory->names[slot], name, strnlen(name, CHANNEL_NAME_BYTES - 1));
        atomic_store(&memory->name_count, count + 1);
    }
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
    channel_memory *memory = client->memory;
    channel_frame *frame = &client->frame;
    frame->end_s = clock_now_s();
    uint32_t count = atomic_load_explicit(&memory->frame_count, memory_order_relaxed);
    memory->frames[count % CHANNEL_FRAMES] = *frame;
    atomic_store_explicit(&memory->frame_count, count + 1, memory_order_release);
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

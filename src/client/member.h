/* The program's end of the channel. Shared by libpart and the hooks. */
#ifndef PART_CLIENT_MEMBER_H
#define PART_CLIENT_MEMBER_H

#include "client/channel.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MEMBER_JOIN_TIMEOUT_S = 3 };

/* Maps the memory that the governor answers with. NULL if it has turned the program away. */
static inline channel_memory *member_receive_memory(int socket, size_t *bytes) {
    channel_answer answer;
    channel_answer_init(&answer);
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &answer.header, MSG_CMSG_CLOEXEC)) != 1) return NULL;
    const struct cmsghdr *control = CMSG_FIRSTHDR(&answer.header);
    if (!control || control->cmsg_type != SCM_RIGHTS) return NULL;
    int fd;
    memcpy(&fd, CMSG_DATA(control), sizeof fd);
    struct stat status;
    void *memory = MAP_FAILED;
    size_t offered = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    *bytes = offered >= sizeof(channel_with_node)       ? sizeof(channel_with_node)
             : offered >= sizeof(channel_with_progress) ? sizeof(channel_with_progress)
                                                        : sizeof(channel_memory);
    if (offered >= *bytes)
        memory = mmap(NULL, *bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

/* Waits for the governor's answer. */
static inline channel_memory *member_join(int socket, const char *name, size_t *bytes) {
    struct sockaddr_un address;
    socklen_t length = channel_address(name, &address);
    struct timeval timeout = {MEMBER_JOIN_TIMEOUT_S, 0};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    if (length == 0 || TEMP_FAILURE_RETRY(connect(socket, (struct sockaddr *)&address, length)) != 0)
        return NULL;
    uint32_t version = CHANNEL_VERSION;
    if (send(socket, &version, sizeof version, MSG_NOSIGNAL) != sizeof version) return NULL;
    return member_receive_memory(socket, bytes);
}

static inline void member_wake_governor(int socket) { send(socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

/* False if the governor is silent; the plan is then to run flat out. */
static inline bool member_read_plan(channel_memory *memory, double now_s, channel_plan *plan) {
    for (int attempt = 0; attempt < 3; attempt++) {
        uint32_t count = atomic_load(&memory->plan_count);
        channel_plan copy = memory->plans[count % 2];
        atomic_thread_fence(memory_order_acquire);
        if (atomic_load(&memory->plan_count) != count) continue;
        *plan = copy;
        break;
    }
    if (now_s - 1e-6 * (double)atomic_load(&memory->heartbeat_us) <= CHANNEL_SILENCE_S) return true;
    plan->period_s = plan->wake_over_s = 0;
    memcpy(plan->share, plan->flat_out_share, sizeof plan->share);
    return false;
}

/* The GPU's slot, or -1. */
static inline int member_find_name(const channel_memory *memory, const char *name) {
    uint32_t count = atomic_load(&memory->name_count);
    for (uint32_t slot = 0; slot < count && slot < CHANNEL_GPUS; slot++)
        if (strncmp(memory->names[slot], name, CHANNEL_NAME_BYTES - 1) == 0) return (int)slot;
    return -1;
}

/* Finds the GPU's slot or makes one; -1 when there is no room. For one thread at a time. */
static inline int member_add_name(channel_memory *memory, const char *name) {
    int slot = member_find_name(memory, name);
    uint32_t count = atomic_load(&memory->name_count);
    if (slot >= 0 || count >= CHANNEL_GPUS) return slot;
    memcpy(memory->names[count], name, strnlen(name, CHANNEL_NAME_BYTES - 1));
    atomic_store(&memory->name_count, count + 1);
    return (int)count;
}

static inline void member_post_frame(channel_memory *memory, const channel_frame *frame) {
    uint32_t count = atomic_load_explicit(&memory->frame_count, memory_order_relaxed);
    memory->frames[count % CHANNEL_FRAMES] = *frame;
    atomic_store_explicit(&memory->frame_count, count + 1, memory_order_release);
}

#endif

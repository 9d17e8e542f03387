#include "govern/link.h"

#include "base/clock.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

enum { BACKLOG = 8, RING_MARGIN = 256, MAX_WAKE_UPS = 64, READ_ATTEMPTS = 16 };
static const double LONGEST_FRAME_S = 1e6, MOST_WORK = 1e120, SHORTEST_WORK_S = 1e-7;
static const double HOOK_QUIET_S = 0.4;

static bool open_listener(const char *name, int *listener, part_error *error) {
    struct sockaddr_un address;
    socklen_t length = channel_address(name, &address);
    *listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return (*listener >= 0 && bind(*listener, (struct sockaddr *)&address, length) == 0 &&
            listen(*listener, BACKLOG) == 0) ||
           FAIL_ERRNO(error, "cannot open the channel to the program");
}

bool link_open(client_link *link, uid_t user, part_error *error) {
    *link = LINK_CLOSED;
    link->user = user;
    unsigned long long token = (unsigned long long)(clock_now_s() * 1e9);
    if (getrandom(&token, sizeof token, GRND_NONBLOCK) < 0) token ^= (unsigned long long)getppid();
    TEXT_FORMAT(link->name, "part-%d-%016llx", (int)getpid(), token);
    return open_listener(link->name, &link->listener, error);
}

bool link_admit_hooks(client_link *link, part_error *error) {
    char name[sizeof link->name + sizeof CHANNEL_HOOK_SUFFIX];
    TEXT_FORMAT(name, "%s" CHANNEL_HOOK_SUFFIX, link->name);
    return open_listener(name, &link->hook_listener, error);
}

void link_drop_client(client_link *link) {
    if (link->memory) {
        atomic_store(&link->memory->heartbeat_us, 0); /* a program that outlives the run is unpaced at once */
        munmap(link->memory, sizeof(channel_with_node));
    }
    if (link->client.socket >= 0) close(link->client.socket);
    link->memory = NULL;
    link->client.socket = -1;
    link->frames_read = 0;
}

void link_close(client_link *link) {
    link_drop_client(link);
    if (link->listener >= 0) close(link->listener);
    if (link->hook_listener >= 0) close(link->hook_listener);
    if (link->ungreeted >= 0) close(link->ungreeted);
    link->listener = link->hook_listener = link->ungreeted = -1;
}

static int accept_from(int listener, uid_t user) {
    int caller = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (caller < 0) return -1;
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && (peer.uid == user || peer.uid == 0))
        return caller;
    close(caller);
    return -1;
}

link_caller link_answer(const client_link *link) {
    return (link_caller){.socket = accept_from(link->listener, link->user)};
}

void link_answer_hook(client_link *link) {
    int caller = accept_from(link->hook_listener, link->user);
    if (caller < 0) return;
    if (link->ungreeted >= 0) close(link->ungreeted); /* it will call again */
    link->ungreeted = caller;
}

/* The greeting is left where it is, for link_serve to answer. */
link_caller link_hear_greeting(client_link *link) {
    int caller = link->ungreeted;
    link->ungreeted = -1;
    channel_greeting greeting;
    if (recv(caller, &greeting, sizeof greeting, MSG_PEEK) == sizeof greeting &&
        greeting.version == CHANNEL_VERSION)
        return (link_caller){caller, true, greeting.area_px};
    close(caller);
    return (link_caller){.socket = -1};
}

bool link_has_room(const client_link *link, link_caller caller, double now_s) {
    if (link->client.socket < 0) return true;
    return link->client.is_hook &&
           (!caller.is_hook || channel_outranks(caller.area_px, link->client.area_px) ||
            now_s - link->heard_s > HOOK_QUIET_S + 2 * link->period_s);
}

void link_seat(client_link *link, link_caller caller, double now_s) {
    link->client = caller;
    link->heard_s = now_s;
}

static bool send_memory(int client, int memory_fd) {
    channel_answer answer;
    channel_answer_init(&answer);
    struct cmsghdr *control = CMSG_FIRSTHDR(&answer.header);
    *control = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof memory_fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(control), &memory_fd, sizeof memory_fd);
    return sendmsg(client, &answer.header, MSG_NOSIGNAL) == 1;
}

static bool welcome(client_link *link, const channel_plan *first_plan, double now_s) {
    int fd = memfd_create("part-channel", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0) return false;
    void *memory = MAP_FAILED; /* sealed, or the program could shrink it and crash the governor */
    if (ftruncate(fd, sizeof(channel_with_node)) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        memory = mmap(NULL, sizeof(channel_with_node), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    link->memory = memory == MAP_FAILED ? NULL : memory;
    link_publish(link, first_plan, now_s);
    bool welcomed = link->memory && send_memory(link->client.socket, fd);
    close(fd);
    return welcomed;
}

bool link_serve(client_link *link, const channel_plan *first_plan, double now_s) {
    for (int i = 0; i < MAX_WAKE_UPS; i++) {
        uint32_t version = 0;
        ssize_t size = recv(link->client.socket, &version, sizeof version, 0);
        if (size <= 0) return size < 0 && (errno == EAGAIN || errno == EINTR);
        if (!link->memory && (version != CHANNEL_VERSION || !welcome(link, first_plan, now_s))) return false;
    }
    return true;
}

void link_publish(client_link *link, const channel_plan *plan, double now_s) {
    channel_memory *memory = link->memory;
    if (!memory) return;
    uint32_t next = atomic_load(&memory->plan_count) + 1;
    memory->plans[next % 2] = *plan;
    link->period_s = plan->period_s;
    atomic_store(&memory->plan_count, next);
    atomic_store(&memory->heartbeat_us, (int64_t)(now_s * 1e6));
}

bool link_read_name(const client_link *link, int slot, char name[CHANNEL_NAME_BYTES]) {
    if (!link->memory || slot >= CHANNEL_GPUS || (uint32_t)slot >= atomic_load(&link->memory->name_count))
        return false;
    memcpy(name, link->memory->names[slot], CHANNEL_NAME_BYTES);
    name[CHANNEL_NAME_BYTES - 1] = '\0';
    text_make_printable(name);
    return true;
}

bool link_read_progress(const client_link *link, channel_total *total) {
    if (!link->memory) return false;
    channel_progress *progress = &((channel_with_progress *)link->memory)->progress;
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        uint32_t count = atomic_load(&progress->count);
        *total = progress->totals[count % 2];
        atomic_thread_fence(memory_order_acquire);
        if (atomic_load(&progress->count) == count)
            return total->work > 0 && total->work < MOST_WORK && total->time_s > 0 &&
                   total->time_s <= clock_now_s() + 1;
    }
    return false;
}

static channel_node *node_of(const client_link *link) { return &((channel_with_node *)link->memory)->node; }

bool link_wants_offers(const client_link *link) {
    return link->memory && atomic_load(&node_of(link)->wants_offers);
}

double link_read_budget_period_s(const client_link *link) {
    return link->memory ? 1e-6 * atomic_load(&node_of(link)->budget_period_us) : 0;
}

void link_publish_draw(client_link *link, const channel_draw *draw) {
    channel_node *node = node_of(link);
    uint32_t next = atomic_load(&node->draw_count) + 1;
    node->draws[next % 2] = *draw;
    atomic_store(&node->draw_count, next);
}

void link_publish_offer(client_link *link, const channel_offer *offer) {
    channel_node *node = node_of(link);
    uint32_t next = atomic_load(&node->offer_count) + 1;
    node->offers[next % 2] = *offer;
    atomic_store(&node->offer_count, next);
}

static bool mend(channel_frame *frame) {
    for (int i = 0; i < CHANNEL_GPUS; i++) {
        bool sane = frame->share[i] > 1e-6 && frame->share[i] < 1e9 && frame->seconds[i] > 0 &&
                    frame->seconds[i] < LONGEST_FRAME_S;
        if (!sane) frame->share[i] = frame->seconds[i] = 0;
        if (sane && frame->seconds[i] < SHORTEST_WORK_S) frame->seconds[i] = (float)SHORTEST_WORK_S;
    }
    if (!(frame->ready_s >= 0 && frame->ready_s <= frame->start_s && frame->start_s <= frame->end_s &&
          frame->end_s <= clock_now_s() + 1))
        return false;
    if (frame->end_s < frame->start_s + SHORTEST_WORK_S) frame->end_s = frame->start_s + SHORTEST_WORK_S;
    return true;
}

bool link_next_frame(client_link *link, channel_frame *frame, long *missed) {
    if (!link->memory) return false;
    uint32_t unread = atomic_load(&link->memory->frame_count) - link->frames_read;
    if (unread > 0) link->heard_s = clock_now_s();
    if (unread > CHANNEL_FRAMES - RING_MARGIN) {
        uint32_t skipped = unread - (CHANNEL_FRAMES - RING_MARGIN);
        link->frames_read += skipped;
        *missed += skipped;
        unread -= skipped;
    }
    for (; unread > 0; unread--) {
        *frame = link->memory->frames[link->frames_read++ % CHANNEL_FRAMES];
        if (mend(frame)) return true;
    }
    return false;
}

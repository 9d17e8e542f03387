#include "client/presenter.h"

#include "base/clock.h"
#include "client/member.h"
#include "client/pacer.h"
#include "client/steadier.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_ANSWER_MS = 1000, PRESENTS_BETWEEN_CALLS = 3, RIVAL_PRESENTS = 8 };
static const double CALL_AGAIN_S = 0.25, SURFACE_QUIET_S = 0.25, PAUSE_S = 0.5, ON_TIME_PERIODS = 1.05,
                    SHORTEST_WORK_S = 1e-6;

typedef struct {
    uint64_t id, area_px;
    double presented_s;
    int presents; /* in a row */
} surface_record;

typedef struct {
    double ready_s, start_s, submitted_s, presented_s; /* the last is 0 until the present has returned */
    double waited_s;
    bool start_unknown, awaits_time;
    double gpu_s; /* 0 if unknown */
    int slot;     /* -1 if the GPU has no name */
} open_frame;

typedef struct {
    bool has_socket;
    int socket;
    ino_t socket_inode;
    channel_memory *memory; /* NULL until the governor has answered */
    size_t memory_bytes;
    channel_plan plan;
    pacer pacer;
    steadier steadier;
    surface_record main, rival;
    open_frame next, frames[PRESENTER_WAITING_FRAMES];
    bool last_was_long;
} connection;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct sockaddr_un address;
static socklen_t address_bytes;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for all below; never held while pacing */
static int holders_cancel_state;
static connection state;
static uint64_t last_begun, last_posted; /* they outlast a connection, so that a stale number means nothing */
static double called_s;
static unsigned presents_since_call;

/* Some programs close every descriptor, and the number may then be another file's. */
static bool owns_socket(void) {
    struct stat status;
    return state.has_socket && fstat(state.socket, &status) == 0 && S_ISSOCK(status.st_mode) &&
           status.st_ino == state.socket_inode;
}

static void hang_up(void) {
    if (state.memory) munmap(state.memory, state.memory_bytes);
    if (owns_socket()) close(state.socket);
    state = (connection){0};
    last_posted = last_begun;
}

/* A thread that was cancelled in a socket call would keep the lock for good. */
static void take_lock(void) {
    int before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    pthread_mutex_lock(&lock);
    holders_cancel_state = before;
}

static void release_lock(void) {
    int before = holders_cancel_state;
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(before, NULL);
}

static void start_afresh_in_child(void) {
    hang_up();
    called_s = 0;
    release_lock();
}

static void find_governor(void) {
    const char *channel = secure_getenv(CHANNEL_VARIABLE);
    char name[sizeof address.sun_path + 1];
    if (!channel || !*channel || snprintf(name, sizeof name, "%s" CHANNEL_HOOK_SUFFIX, channel) < 0) return;
    if (pthread_atfork(take_lock, release_lock, start_afresh_in_child) == 0)
        address_bytes = channel_address(name, &address);
}

bool presenter_is_wanted(void) {
    pthread_once(&once, find_governor);
    return address_bytes > 0;
}

static void call_governor(uint64_t area_px, double now_s) {
    channel_greeting greeting = {CHANNEL_VERSION, area_px < UINT32_MAX ? (uint32_t)area_px : UINT32_MAX};
    called_s = now_s;
    presents_since_call = 0;
    struct stat status = {0};
    state.socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    state.has_socket = state.socket >= 0 && fstat(state.socket, &status) == 0;
    state.socket_inode = status.st_ino;
    if (!state.has_socket || connect(state.socket, (struct sockaddr *)&address, address_bytes) != 0 ||
        send(state.socket, &greeting, sizeof greeting, MSG_NOSIGNAL) != sizeof greeting)
        hang_up();
}

static bool has_news(int wait_ms) { return poll(&(struct pollfd){state.socket, POLLIN, 0}, 1, wait_ms) > 0; }

/* Only the first call waits for its answer. A window that repaints now and then seldom calls again. */
static void join(uint64_t area_px, double now_s) {
    bool first = called_s == 0;
    bool due = ++presents_since_call >= PRESENTS_BETWEEN_CALLS && now_s - called_s > CALL_AGAIN_S;
    if (!state.has_socket && (first || due)) call_governor(area_px, now_s);
    if (!state.has_socket || !has_news(first ? FIRST_ANSWER_MS : 0)) return;
    if (owns_socket()) state.memory = member_receive_memory(state.socket, &state.memory_bytes);
    if (!state.memory) hang_up();
}

static bool is_governed(uint64_t area_px, double now_s) {
    if (!state.memory) join(area_px, now_s);
    if (!state.memory) return false;
    if (member_read_plan(state.memory, now_s, &state.plan)) return true;
    /* A governor that is only stopped keeps its end open. */
    if (!owns_socket() || has_news(0)) hang_up();
    return false;
}

/* The main surface keeps its place until it goes quiet, or one much larger presents steadily. */
static bool is_main(uint64_t surface, uint64_t area_px, double now_s) {
    double quiet_s = SURFACE_QUIET_S + state.plan.period_s;
    bool leads = surface == state.main.id || !state.main.id || now_s - state.main.presented_s > quiet_s;
    if (!leads && channel_outranks(area_px, state.main.area_px)) {
        bool steady = surface == state.rival.id && now_s - state.rival.presented_s < quiet_s;
        if (steady || area_px > state.rival.area_px || now_s - state.rival.presented_s >= quiet_s)
            state.rival = (surface_record){surface, area_px, now_s, steady ? state.rival.presents + 1 : 1};
        leads = steady && state.rival.presents >= RIVAL_PRESENTS;
    }
    if (leads) state.main = (surface_record){surface, area_px, now_s, 0};
    return leads;
}

/* With no GPU time, the frame's own stands in for it. Waiting for the display is left out, unless the frame
 * was late: a GPU that cannot keep up makes the program wait in the same places. */
static double untimed_s(const open_frame *frame) {
    double whole_s = frame->presented_s - frame->start_s;
    if (whole_s > ON_TIME_PERIODS * state.plan.period_s) return whole_s;
    return frame->submitted_s - frame->start_s - frame->waited_s;
}

static channel_frame describe(const open_frame *frame, double now_s) {
    channel_frame report = {.ready_s = frame->ready_s, .start_s = frame->start_s};
    double work_s = frame->gpu_s > 0 ? frame->gpu_s : untimed_s(frame);
    bool is_long = !frame->start_unknown && frame->presented_s - frame->start_s > PAUSE_S;
    bool paused = is_long && (frame->gpu_s > 0 ? work_s < PAUSE_S : !state.last_was_long);
    /* Such a frame is dated from its end, which leaves the governor a gap to see. */
    if (paused || frame->start_unknown) {
        if (frame->gpu_s == 0) work_s = state.plan.period_s;
        report.ready_s = report.start_s =
            frame->presented_s - (frame->start_unknown ? state.plan.period_s : work_s);
    }
    state.last_was_long = is_long;
    report.end_s = report.start_s + (work_s > SHORTEST_WORK_S ? work_s : SHORTEST_WORK_S);
    if (frame->slot < 0) return report;
    report.share[frame->slot] = 1;
    report.seconds[frame->slot] = (float)work_s;
    if (report.end_s < frame->presented_s) report.end_s = frame->presented_s;
    if (report.end_s > now_s) report.end_s = now_s;
    return report;
}

static open_frame *find_frame(uint64_t number) {
    bool is_open = number > last_posted && number <= last_begun;
    return is_open ? &state.frames[number % PRESENTER_WAITING_FRAMES] : NULL;
}

/* Posts the frames that are complete, and those up to `overdue` as they are. */
static void post_frames(uint64_t overdue, double now_s) {
    bool late = false;
    for (open_frame *frame; (frame = find_frame(last_posted + 1)); last_posted++) {
        if (last_posted >= overdue && (frame->awaits_time || frame->presented_s == 0)) break;
        if (frame->presented_s == 0) frame->presented_s = now_s;
        channel_frame report = describe(frame, now_s);
        member_post_frame(state.memory, &report);
        late |= (frame->gpu_s > 0 ? frame->gpu_s : report.end_s - report.start_s) > state.plan.wake_over_s;
    }
    if (late && state.plan.wake_over_s > 0 && owns_socket()) member_wake_governor(state.socket);
}

static uint64_t end_frame(bool timed, double now_s) {
    if (last_begun - last_posted == PRESENTER_WAITING_FRAMES) post_frames(last_posted + 1, now_s);
    open_frame *frame = find_frame(++last_begun);
    *frame = state.next;
    frame->start_unknown = frame->start_s == 0;
    frame->submitted_s = now_s;
    frame->awaits_time = timed;
    frame->slot = -1;
    state.next = (open_frame){0};
    return last_begun;
}

uint64_t presenter_before(uint64_t surface, uint64_t area_px, bool timed) {
    if (!presenter_is_wanted()) return 0;
    int cause = errno;
    take_lock();
    bool governed = is_governed(area_px, clock_now_s());
    double now_s = clock_now_s();
    uint64_t number = governed && is_main(surface, area_px, now_s) ? end_frame(timed, now_s) : 0;
    release_lock();
    errno = cause;
    return number;
}

void presenter_after(uint64_t frame) {
    if (!frame) return;
    int cause = errno;
    take_lock();
    double now_s = clock_now_s(), start_s = now_s;
    open_frame *ended = find_frame(frame);
    if (ended) {
        ended->presented_s = now_s;
        double took_s = ended->start_unknown ? 0 : now_s - ended->start_s;
        post_frames(0, now_s);
        start_s = pacer_next_start_s(&state.pacer, now_s, state.plan.period_s);
        start_s += steadier_shift_s(&state.steadier, took_s, start_s - now_s);
        state.next = (open_frame){.ready_s = now_s, .start_s = start_s};
    }
    release_lock();
    if (start_s > now_s) clock_sleep_until(start_s);
    errno = cause;
}

void presenter_gpu_time(uint64_t frame, const char *gpu, double seconds) {
    int cause = errno;
    take_lock();
    open_frame *timed = find_frame(frame);
    if (timed) {
        timed->awaits_time = false;
        if (seconds >= 0) timed->gpu_s = seconds > SHORTEST_WORK_S ? seconds : SHORTEST_WORK_S;
        if (gpu) timed->slot = member_add_name(state.memory, gpu);
        post_frames(frame - 1, clock_now_s());
    }
    release_lock();
    errno = cause;
}

void presenter_waited(double seconds) {
    take_lock();
    state.next.waited_s += seconds;
    release_lock();
}

void presenter_forget(uint64_t surface) {
    take_lock();
    if (state.main.id == surface) state.main.id = 0;
    release_lock();
}

/* partd's start, signals and end. */
#include "daemon/daemon.h"

#include "base/clock.h"
#include "base/text.h"
#include "daemon/client.h"
#include "daemon/door.h"
#include "daemon/post.h"
#include "daemon/settings.h"
#include "gpu/restore.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { END_WAIT_MS = 6000 };
static const int SIGNALS[] = {SIGHUP, SIGTERM, SIGINT, SIGQUIT};

/* A thread that is stuck in a driver outlives daemon_serve. */
static struct {
    daemon_hall hall;
    uv_signal_t signals[COUNT_OF(SIGNALS)];
    uv_timer_t last_wait;
} process;

/* systemd's readiness protocol: one datagram to the socket that it names. */
static void tell_service_manager(const char *state) {
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!path || !TEXT_COPY(address.sun_path, path)) return;
    if (*path == '@') *address.sun_path = '\0';
    int manager = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (manager < 0) return;
    sendto(manager, state, strlen(state), MSG_NOSIGNAL | MSG_DONTWAIT, (struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
    close(manager);
}

static void stop_waiting(uv_timer_t *timer) { uv_stop(timer->loop); }

static void begin_to_end(daemon_hall *hall) {
    if (hall->ending) return;
    hall->ending = true;
    tell_service_manager("STOPPING=1");
    door_close(hall);
    metrics_stop(hall->metrics);
    hall->metrics = NULL;
    for (size_t i = 0; i < hall->clients.count; i++) client_drop(hall->clients.items[i], NULL);
    for (size_t i = 0; i < hall->posts.count; i++) post_review(hall->posts.items[i], clock_now_s());
    hall_wake(hall);
    uv_timer_init(&hall->loop, &process.last_wait);
    uv_timer_start(&process.last_wait, stop_waiting, END_WAIT_MS, 0);
}

static void hear_signal(uv_signal_t *handle, int number) {
    (void)handle;
    if (number == SIGHUP)
        settings_reload(&process.hall);
    else
        begin_to_end(&process.hall);
}

static bool open_loop(daemon_hall *hall, part_error *error) {
    int status = uv_loop_init(&hall->loop);
    if (status == 0) status = errands_open(&hall->errands, &hall->loop);
    for (int i = 0; i < COUNT_OF(SIGNALS) && status == 0; i++) {
        status = uv_signal_init(&hall->loop, &process.signals[i]);
        if (status == 0) status = uv_signal_start(&process.signals[i], hear_signal, SIGNALS[i]);
    }
    if (status != 0) return FAIL(error, ERROR_SYSTEM, "cannot start the event loop: %s", uv_strerror(status));
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    hall_open_tick(hall);
    return true;
}

/* A card whose entry cannot be repaired now is tried again, and refused, when it is claimed. */
static void repair(const daemon_options *options) {
    part_error cause;
    struct stat folder;
    if (stat(options->state, &folder) == 0 &&
        (folder.st_uid != geteuid() || folder.st_mode & (S_IWGRP | S_IWOTH)))
        notify(&options->log,
               "other users can write to %s, and so could forge the journal from which partd restores cards",
               options->state);
    if (restore_all(options->state, &(restore_scope){0}, &options->log, &cause).failed)
        notify(&options->log, "%s", cause.message);
}

static bool check_all_restored(const daemon_hall *hall, part_error *error) {
    for (size_t i = 0; i < hall->posts.count; i++) {
        const card_post *post = hall->posts.items[i];
        if (post_may_be_changed(post))
            return FAIL(error, ERROR_SYSTEM,
                        "%s is not restored yet; the guardian goes on trying, and so does `part restore`",
                        post->id);
    }
    return true;
}

bool daemon_serve(const daemon_options *options, part_error *error) {
    daemon_hall *hall = &process.hall;
    daemon_config config;
    hall->options = options;
    hall->started_s = clock_now_s();
    if (!open_loop(hall, error) || !settings_read(options, &config, error)) return false;
    if (!settings_adopt(hall, config, error)) return false;
    repair(options);
    if (!door_open(hall, error)) return false;
    notify(&options->log, "version %s, listening at %s", PART_VERSION, options->socket_path);
    tell_service_manager("READY=1");
    uv_run(&hall->loop, UV_RUN_DEFAULT);
    return check_all_restored(hall, error);
}

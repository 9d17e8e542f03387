#include "daemon/ward.h"

#include "base/clock.h"
#include "base/text.h"
#include "daemon/post.h"
#include "govern/guardian.h"

#include <stdlib.h>
#include <unistd.h>

static const double RETRY_S = 2;

static void free_handle(uv_handle_t *handle) { free(handle); }

static void let_go(daemon_hall *hall) {
    if (!ward_is_raised(hall)) return;
    uv_close((uv_handle_t *)hall->ward.poll, free_handle);
    close(hall->ward.socket);
    hall->ward.poll = NULL;
}

static bool any_may_be_changed(const daemon_hall *hall) {
    for (size_t i = 0; i < hall->posts.count; i++)
        if (post_may_be_changed(hall->posts.items[i])) return true;
    return false;
}

void ward_review(daemon_hall *hall, double now_s) {
    part_error cause;
    if (!any_may_be_changed(hall)) {
        let_go(hall);
        *hall->ward.writer = '\0'; /* so that this one's last check cannot meet the next one's entries */
    } else if (now_s >= hall->ward.retry_at_s && !ward_raise(hall, &cause)) {
        hall->ward.retry_at_s = clock_now_s() + RETRY_S;
        notify(&hall->options->log, "%s", cause.message);
    }
}

static void hear_guardian(uv_poll_t *poll, int status, int events) {
    (void)events;
    daemon_hall *hall = poll->data;
    char byte;
    if (status == 0 && read(hall->ward.socket, &byte, 1) == 1) {
        for (size_t i = 0; i < hall->posts.count; i++)
            if (post_is_open(hall->posts.items[i])) station_doubt(hall->posts.items[i]->station);
        return;
    }
    let_go(hall);
    ward_review(hall, clock_now_s());
}

bool ward_raise(daemon_hall *hall, part_error *error) {
    if (ward_is_raised(hall)) return true;
    if (!*hall->ward.writer)
        TEXT_FORMAT(hall->ward.writer, "partd-%d-%.0f", (int)getpid(), 1e6 * clock_now_s());
    hall->ward.socket = guardian_start(hall->options->state, hall->ward.writer, error);
    if (hall->ward.socket < 0) return false;
    uv_poll_t *poll = malloc(sizeof *poll);
    if (!poll || uv_poll_init(&hall->loop, poll, hall->ward.socket) != 0) {
        free(poll);
        close(hall->ward.socket);
        return FAIL_MEMORY(error);
    }
    poll->data = hall;
    uv_poll_start(poll, UV_READABLE, hear_guardian);
    hall->ward.poll = poll;
    return true;
}

#include "daemon/client.h"

#include "base/clock.h"
#include "daemon/claims.h"
#include "daemon/requests.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_UNSENT_BYTES = 256 << 10 };
static const double LINE_WAIT_S = 2, JOBLESS_WAIT_S = 5, CARD_WAIT_S = 6;
/* For the client and for each of its cards. The burst covers what piles up while partd itself is held up. */
static const bucket_size MESSAGES = {50, 250};

static void forget(uv_handle_t *handle) {
    daemon_client *client = handle->data;
    daemon_hall *hall = client->hall;
    if (--client->open_handles > 0) return;
    for (size_t i = 0; i < hall->clients.count; i++)
        if (hall->clients.items[i] == client) ARRAY_REMOVE(hall->clients, i);
    claims_end_all(client);
    if (client->job.number)
        hall_log_sparingly(hall, "job %ld (%s) has ended", client->job.number, client->job.program);
    client->user->client_count--;
    free(client->peer.groups);
    free(client);
}

void client_drop(daemon_client *client, const part_error *cause) {
    if (client->dropped) return;
    client->dropped = true;
    if (cause) {
        size_t size;
        char *line = wire_parting_line(cause, &size);
        if (line) uv_try_write((uv_stream_t *)&client->pipe, &(uv_buf_t){.base = line, .len = size}, 1);
        free(line);
        client->hall->dropped_count++;
        user_fine(client->user, clock_now_s());
        hall_log_sparingly(client->hall, "dropped process %d of user %u: %s", (int)client->peer.pid,
                           (unsigned)client->peer.uid, cause->message);
    }
    uv_close((uv_handle_t *)&client->pipe, forget);
    uv_close((uv_handle_t *)&client->timer, forget);
}

typedef struct {
    uv_write_t request;
    char bytes[];
} unsent_line;

static void free_unsent(uv_write_t *request, int status) {
    (void)status; /* the reading side sees a broken connection too */
    free(request);
}

void client_send_line(daemon_client *client, const char *line, size_t size) {
    uv_stream_t *stream = (uv_stream_t *)&client->pipe;
    if (client->dropped) return;
    int sent = uv_try_write(stream, &(uv_buf_t){.base = (char *)line, .len = size}, 1);
    if (sent < 0 && sent != UV_EAGAIN) client_drop(client, NULL);
    size_t left = size - (size_t)(sent > 0 ? sent : 0);
    if (client->dropped || left == 0) return;
    unsent_line *rest =
        uv_stream_get_write_queue_size(stream) < MOST_UNSENT_BYTES ? malloc(sizeof *rest + left) : NULL;
    if (rest) memcpy(rest->bytes, line + size - left, left);
    if (rest &&
        uv_write(&rest->request, stream, &(uv_buf_t){.base = rest->bytes, .len = left}, 1, free_unsent) == 0)
        return;
    free(rest);
    client_drop(client, &(part_error){ERROR_BUSY, "it does not read what it is sent"});
}

void client_reply(daemon_client *client, const char *request, json_t *keys) {
    size_t size;
    char *line = wire_reply_line(request, keys, &size);
    if (line) client_send_line(client, line, size);
    free(line);
}

static double line_deadline_s(const daemon_client *client) {
    return client->unread_bytes > 0 ? client->line_began_s + LINE_WAIT_S : INFINITY;
}

static double deadline_s(const daemon_client *client) {
    double line_s = line_deadline_s(client);
    if (client->wait.post) return fmin(line_s, client->wait.since_s + CARD_WAIT_S);
    return fmin(line_s, client->job.number ? INFINITY : client->heard_s + JOBLESS_WAIT_S);
}

static void time_out(uv_timer_t *timer);

static void set_timer(daemon_client *client) {
    if (client->dropped) return;
    double left_s = deadline_s(client) - clock_now_s();
    if (isfinite(left_s))
        uv_timer_start(&client->timer, time_out, (uint64_t)(1e3 * fmax(0, left_s)) + 1, 0);
    else
        uv_timer_stop(&client->timer);
}

static void time_out(uv_timer_t *timer) {
    daemon_client *client = timer->data;
    double now_s = clock_now_s();
    if (now_s < deadline_s(client))
        set_timer(client);
    else if (now_s >= line_deadline_s(client))
        client_drop(client, &(part_error){ERROR_TIMED_OUT, "it began a request and did not finish it"});
    else if (client->wait.post)
        claims_give_up(client);
    else
        client_drop(client, &(part_error){ERROR_TIMED_OUT, "it has no job, and has fallen silent"});
}

void client_begin_wait(daemon_client *client, client_wait wait) {
    client->wait = wait;
    client->wait.since_s = clock_now_s();
    set_timer(client);
}

void client_end_wait(daemon_client *client) {
    client->wait.post = NULL;
    client->heard_s = clock_now_s();
    set_timer(client);
}

static void hear_line(daemon_client *client, const char *line, size_t size, double now_s) {
    double parts = 1 + client->claim_count;
    part_error cause = {ERROR_BUSY, "it sends too many requests"};
    client->heard_s = now_s;
    if (!bucket_take(&client->allowance, (bucket_size){parts * MESSAGES.per_s, parts * MESSAGES.burst}, 1,
                     now_s) ||
        !requests_serve(client, line, size, now_s, &cause))
        client_drop(client, &cause);
}

static void offer_room(uv_handle_t *handle, size_t suggested, uv_buf_t *room) {
    (void)suggested;
    daemon_client *client = handle->data;
    *room = uv_buf_init(client->unread + client->unread_bytes,
                        (unsigned)(sizeof client->unread - client->unread_bytes));
}

static void hear(uv_stream_t *stream, ssize_t size, const uv_buf_t *room) {
    (void)room;
    daemon_client *client = stream->data;
    if (size < 0) client_drop(client, NULL);
    if (size <= 0) return;
    double now_s = clock_now_s();
    char *line = client->unread, *end = line + client->unread_bytes + size;
    if (client->unread_bytes == 0) client->line_began_s = now_s;
    for (char *newline; !client->dropped && (newline = memchr(line, '\n', (size_t)(end - line)));
         line = newline + 1) {
        client->line_began_s = now_s;
        hear_line(client, line, (size_t)(newline - line), now_s);
    }
    client->unread_bytes = (size_t)(end - line);
    memmove(client->unread, line, client->unread_bytes);
    if (client->unread_bytes == sizeof client->unread)
        client_drop(client, &(part_error){ERROR_INVALID, "its request is too long"});
    set_timer(client);
}

void client_open(daemon_hall *hall, int socket, peer_identity peer, daemon_user *user) {
    daemon_client *client = calloc(1, sizeof *client);
    if (!client || !ARRAY_PUSH(hall->clients, client)) {
        free(client);
        free(peer.groups);
        close(socket);
        return;
    }
    client->hall = hall;
    client->user = user;
    client->peer = peer;
    client->user_priority = daemon_config_priority(&hall->config, &peer);
    client->heard_s = clock_now_s();
    user->client_count++;
    uv_pipe_init(&hall->loop, &client->pipe, 0);
    uv_timer_init(&hall->loop, &client->timer);
    client->pipe.data = client->timer.data = client;
    client->open_handles = 2;
    bool opened = uv_pipe_open(&client->pipe, socket) == 0;
    if (!opened) close(socket);
    if (!opened || uv_read_start((uv_stream_t *)&client->pipe, offer_room, hear) != 0)
        client_drop(client, NULL);
    set_timer(client);
}

/* libmicrohttpd speaks HTTP. Accepting, deadlines and pacing are done here, since its own time-out starts
 * anew with every byte, and since it would serve a flood as fast as it came. */
#include "daemon/metrics.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "daemon/metrics_text.h"

#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_CLIENTS = 32, BACKLOG = 128, BYTES_PER_CLIENT = 16 * 1024, HANDLES = 3 };
static const double PAGE_FRESH_S = 1, LONGEST_PREPARATION_S = 5;
static const double PATIENCE_S = 10, PATIENCE_WHEN_FULL_S = 0.25;
/* After each turn the server rests, so that clients can have only this much of the loop's time. */
static const double SHARE_OF_LOOP = 0.02, SHORTEST_REST_S = 0.005, LONGEST_REST_S = 0.5;

typedef struct {
    struct MHD_Connection *connection; /* NULL in a free place */
    double since_s;
    bool waits_for_page;
} http_client;

struct metrics_server {
    metrics_source source;
    struct MHD_Daemon *http;
    int listener, open_handles;
    uv_poll_t arrivals, traffic;
    uv_timer_t timer;
    http_client clients[MAX_CLIENTS];
    struct MHD_Response *page; /* all clients share it */
    double page_made_s, page_due_s;
};

static http_client *client_of(metrics_server *server, const struct MHD_Connection *connection) {
    for (int i = 0; i < MAX_CLIENTS; i++)
        if (server->clients[i].connection == connection) return &server->clients[i];
    return NULL;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **unused,
                          enum MHD_ConnectionNotificationCode code) {
    (void)unused;
    bool starts = code == MHD_CONNECTION_NOTIFY_STARTED;
    http_client *client = client_of(context, starts ? NULL : connection);
    if (client) *client = (http_client){starts ? connection : NULL, clock_now_s(), false};
}

/* Connections are not kept, so that nothing wakes partd between scrapes. */
static struct MHD_Response *response_new(char *text, size_t size, const char *type) {
    struct MHD_Response *response = MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_COPY);
    if (!response) return NULL;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    return response;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned code, char *reason) {
    struct MHD_Response *response = response_new(reason, strlen(reason), "text/plain; charset=utf-8");
    if (!response) return MHD_NO;
    if (code == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

static void make_page(metrics_server *server) {
    json_t *status = server->source.status(server->source.context);
    size_t size = 0;
    char *text = status ? metrics_text(status, &size) : NULL;
    json_decref(status);
    if (server->page) MHD_destroy_response(server->page);
    server->page = text ? response_new(text, size, "text/plain; version=0.0.4; charset=utf-8") : NULL;
    free(text);
    server->page_made_s = clock_now_s();
    server->page_due_s = INFINITY;
}

static void wake_waiting_clients(metrics_server *server) {
    for (http_client *client = server->clients; client < server->clients + MAX_CLIENTS; client++) {
        if (!client->waits_for_page) continue;
        *client = (http_client){client->connection, clock_now_s(), false};
        MHD_resume_connection(client->connection);
    }
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *body,
                                  size_t *body_bytes, // NOLINT(readability-non-const-parameter)
                                  void **state) {
    (void)version, (void)body, (void)body_bytes, (void)state;
    metrics_server *server = context;
    http_client *client = client_of(server, connection);
    if (!client) return MHD_NO;
    if (strcmp(path, "/metrics") != 0)
        return refuse(connection, MHD_HTTP_NOT_FOUND, "Only /metrics is here.\n");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET and HEAD are allowed.\n");
    if (isinf(server->page_due_s) && clock_now_s() > server->page_made_s + PAGE_FRESH_S) {
        double wait_s = server->source.prepare_s(server->source.context);
        if (wait_s > 0)
            server->page_due_s = clock_now_s() + fmin(wait_s, LONGEST_PREPARATION_S);
        else
            make_page(server);
    }
    if (isinf(server->page_due_s))
        return server->page ? MHD_queue_response(connection, MHD_HTTP_OK, server->page)
                            : refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "partd is out of memory.\n");
    client->waits_for_page = true;
    MHD_suspend_connection(connection);
    return MHD_YES;
}

static bool has_room(metrics_server *server) { return client_of(server, NULL) != NULL; }

static void admit_clients(metrics_server *server) {
    for (int i = 0; i < MAX_CLIENTS && has_room(server); i++) {
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        int fd = accept4(server->listener, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0) return;
        MHD_add_connection(server->http, fd, (struct sockaddr *)&peer, size); /* which closes it on failure */
    }
}

/* Cuts off those whose time is up, and returns when the next one's is. */
static double cut_off_slow_clients(metrics_server *server, double now_s) {
    double patience_s = has_room(server) ? PATIENCE_S : PATIENCE_WHEN_FULL_S, next_s = INFINITY;
    for (http_client *client = server->clients; client < server->clients + MAX_CLIENTS; client++) {
        if (!client->connection || client->waits_for_page) continue;
        next_s = fmin(next_s, client->since_s + patience_s);
        if (now_s < client->since_s + patience_s) continue;
        int fd = MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        /* So that the kernel does not keep what is unsent. */
        setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
        shutdown(fd, SHUT_RDWR);
    }
    return next_s;
}

static void start_timer(metrics_server *server, uv_timer_cb then, double seconds) {
    uv_update_time(server->timer.loop);
    uv_timer_start(&server->timer, then, (uint64_t)ceil(1e3 * fmax(seconds, 0)), 0);
}

static void on_rested(uv_timer_t *timer);

static void take_turn(uv_timer_t *timer) {
    metrics_server *server = timer->data;
    double start_s = clock_read_s(CLOCK_THREAD_CPUTIME_ID);
    uv_poll_stop(&server->arrivals);
    uv_poll_stop(&server->traffic);
    if (clock_now_s() >= server->page_due_s) {
        make_page(server);
        wake_waiting_clients(server);
    }
    admit_clients(server);
    MHD_run(server->http);
    double spent_s = clock_read_s(CLOCK_THREAD_CPUTIME_ID) - start_s;
    start_timer(server, on_rested, clamp(spent_s / SHARE_OF_LOOP, SHORTEST_REST_S, LONGEST_REST_S));
}

static void on_ready(uv_poll_t *handle, int status, int events) {
    (void)status, (void)events;
    take_turn(&((metrics_server *)handle->data)->timer);
}

static void on_rested(uv_timer_t *timer) {
    metrics_server *server = timer->data;
    double now_s = clock_now_s(), next_s = fmin(server->page_due_s, cut_off_slow_clients(server, now_s));
    MHD_UNSIGNED_LONG_LONG wait_ms;
    if (MHD_get_timeout(server->http, &wait_ms) == MHD_YES)
        next_s = fmin(next_s, now_s + (double)wait_ms / 1e3);
    if (has_room(server)) uv_poll_start(&server->arrivals, UV_READABLE, on_ready);
    uv_poll_start(&server->traffic, UV_READABLE, on_ready);
    if (!isinf(next_s)) start_timer(server, take_turn, next_s - now_s);
}

static int listen_on(const char *address, int port, part_error *error) {
    char service[16];
    TEXT_FORMAT(service, "%d", port);
    struct addrinfo *found, hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    if (port < 1 || port > UINT16_MAX || getaddrinfo(address, service, &hints, &found) != 0) {
        error_set(error, ERROR_INVALID,
                  "cannot serve metrics on %s port %d: that is no numeric address and port", address, port);
        return -1;
    }
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, found->ai_addr, found->ai_addrlen) != 0 || listen(fd, BACKLOG) != 0) {
        error_set_errno(error, "cannot serve metrics on %s port %d", address, port);
        if (fd >= 0) close(fd);
        fd = -1;
    }
    freeaddrinfo(found);
    return fd;
}

static bool join_loop(metrics_server *server, uv_loop_t *loop) {
    server->http =
        MHD_start_daemon(MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
                         on_request, server, MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
                         MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)BYTES_PER_CLIENT, MHD_OPTION_END);
    server->timer.data = server->arrivals.data = server->traffic.data = server;
    uv_timer_init(loop, &server->timer);
    server->open_handles = 1;
    if (!server->http || uv_poll_init(loop, &server->arrivals, server->listener) != 0) return false;
    server->open_handles++;
    int events = MHD_get_daemon_info(server->http, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    server->open_handles += uv_poll_init(loop, &server->traffic, events) == 0;
    return server->open_handles == HANDLES;
}

metrics_server *metrics_start(uv_loop_t *loop, const char *address, int port, metrics_source source,
                              part_error *error) {
    int listener = listen_on(address, port, error);
    if (listener < 0) return NULL;
    metrics_server *server = malloc(sizeof *server);
    if (server)
        *server = (metrics_server){
            .source = source, .listener = listener, .page_made_s = -INFINITY, .page_due_s = INFINITY};
    if (server && join_loop(server, loop)) {
        on_rested(&server->timer);
        return server;
    }
    error_set(error, ERROR_SYSTEM, "cannot serve metrics: out of memory or of file descriptors");
    if (!server) close(listener);
    metrics_stop(server);
    return NULL;
}

static void on_closed(uv_handle_t *handle) {
    metrics_server *server = handle->data;
    if (--server->open_handles == 0) free(server);
}

void metrics_stop(metrics_server *server) {
    if (!server) return;
    void *handles[HANDLES] = {&server->timer, &server->arrivals, &server->traffic};
    for (int i = 0; i < server->open_handles && i < HANDLES; i++) uv_close(handles[i], on_closed);
    close(server->listener);
    wake_waiting_clients(server); /* the library cannot stop with any suspended */
    if (server->http) MHD_stop_daemon(server->http);
    if (server->page) MHD_destroy_response(server->page);
}

#include "broker/connection.h"

#include "base/clock.h"
#include "base/text.h"
#include "broker/wire.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { READ_BYTES = 8192, LONGEST_REPLY_BYTES = 16 << 20 };
static const double HELLO_WAIT_S = 3;

const char *partd_socket_path(void) {
    const char *path = getenv("PART_SOCKET");
    if (path) return *path ? path : NULL;
    return getenv("PART_SYSFS_ROOT") || getenv("PART_NVML_LIBRARY") ? NULL : PARTD_DEFAULT_SOCKET;
}

static bool dial(partd_connection *connection, const char *path, part_error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!path || (access(path, F_OK) != 0 && errno != EACCES))
        return FAIL(error, ERROR_MISSING, "partd is not running: there is no socket%s%s", path ? " at " : "",
                    path ? path : "");
    if (!TEXT_COPY(address.sun_path, path))
        return FAIL(error, ERROR_INVALID, "PART_SOCKET is too long for a socket's path");
    connection->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval wait = {.tv_sec = (time_t)HELLO_WAIT_S}; /* for room in partd's backlog */
    if (connection->socket >= 0 &&
        setsockopt(connection->socket, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof wait) == 0 &&
        TEMP_FAILURE_RETRY(connect(connection->socket, (struct sockaddr *)&address, sizeof address)) == 0)
        return true;
    if (errno == ECONNREFUSED)
        return FAIL(error, ERROR_LOST, "partd is not running: nothing listens at %s", path);
    return FAIL_ERRNO(error, "cannot reach partd at %s", path);
}

static json_t *await_reply(partd_connection *connection, double deadline_s, part_error *error) {
    for (json_t *message; (message = partd_receive(connection, deadline_s, error)); json_decref(message))
        if (json_object_get(message, "reply")) return wire_accept_reply(message, error);
    return NULL;
}

bool partd_connect(partd_connection *connection, part_error *error) {
    *connection = (partd_connection){.socket = -1};
    json_t *reply = NULL;
    if (dial(connection, partd_socket_path(), error)) {
        partd_send(connection, "hello", NULL, NULL); /* a refusal can come first, and is still to be read */
        reply = await_reply(connection, clock_now_s() + HELLO_WAIT_S, error);
    }
    if (!reply) partd_disconnect(connection);
    json_decref(reply);
    return connection->socket >= 0;
}

void partd_disconnect(partd_connection *connection) {
    if (connection->socket >= 0) close(connection->socket);
    free(connection->unread.items);
    *connection = (partd_connection){.socket = -1};
}

bool partd_send(const partd_connection *connection, const char *request, json_t *arguments,
                part_error *error) {
    json_t *message = json_pack("{s:i, s:s}", "version", WIRE_VERSION, "request", request);
    if (arguments) json_object_update_new(message, arguments);
    size_t size;
    char *line = wire_line(message, &size);
    if (!line) return FAIL_MEMORY(error);
    bool sent = send(connection->socket, line, size, MSG_NOSIGNAL | MSG_DONTWAIT) == (ssize_t)size;
    free(line);
    return sent || FAIL(error, ERROR_LOST, "partd has stopped listening");
}

static bool read_more(partd_connection *connection, double deadline_s, part_error *error) {
    if (connection->unread.count > LONGEST_REPLY_BYTES)
        return FAIL(error, ERROR_INVALID, "partd's answer does not end");
    if (!ARRAY_RESERVE(connection->unread, READ_BYTES)) return FAIL_MEMORY(error);
    struct timespec timeout = clock_timespec(fmax(0, deadline_s - clock_now_s()));
    int ready = ppoll(&(struct pollfd){connection->socket, POLLIN, 0}, 1, &timeout, NULL);
    if (ready == 0) return FAIL(error, ERROR_TIMED_OUT, "partd does not answer");
    ssize_t size = ready < 0 ? -1
                             : recv(connection->socket, connection->unread.items + connection->unread.count,
                                    READ_BYTES, MSG_DONTWAIT);
    if (size > 0) connection->unread.count += (size_t)size;
    return size > 0 || (size < 0 && (errno == EINTR || errno == EAGAIN)) ||
           FAIL(error, ERROR_LOST, "partd has closed the connection");
}

json_t *partd_receive(partd_connection *connection, double deadline_s, part_error *error) {
    char *end;
    while (connection->unread.count == 0 ||
           !(end = memchr(connection->unread.items, '\n', connection->unread.count)))
        if (!read_more(connection, deadline_s, error)) return NULL;
    size_t size = (size_t)(end - connection->unread.items) + 1;
    json_t *message = json_loadb(connection->unread.items, size, 0, NULL);
    memmove(connection->unread.items, end + 1, connection->unread.count -= size);
    if (!message)
        error_set(error, ERROR_INVALID, "what answers at partd's socket does not speak its protocol");
    return message;
}

json_t *partd_ask(partd_connection *connection, const char *request, json_t *arguments, part_error *error) {
    if (!partd_send(connection, request, arguments, error)) return NULL;
    return await_reply(connection, clock_now_s() + PARTD_REPLY_WAIT_S, error);
}

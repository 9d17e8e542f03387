#include "daemon/door.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "daemon/client.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Few at a time, so that a stream of callers cannot keep the loop from its clients. */
enum { ACCEPTS_AT_ONCE = 8, MOST_CLIENTS = 2048, FILES_FOR_CARDS = 512 };

/* The groups are those that the process had when it connected. */
static bool identify(int socket, peer_identity *peer, part_error *error) {
    struct ucred credentials;
    socklen_t size = sizeof credentials;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0)
        return FAIL_ERRNO(error, "cannot tell who is calling");
    size = 0;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) != 0 && errno != ERANGE) size = 0;
    *peer = (peer_identity){credentials.pid, credentials.uid, malloc(size + sizeof(gid_t)), 1};
    if (!peer->groups) return FAIL_MEMORY(error);
    peer->groups[0] = credentials.gid;
    if (size > 0 && getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, peer->groups + 1, &size) == 0)
        peer->group_count += (int)(size / sizeof(gid_t));
    return true;
}

/* NULL for a caller who is refused. */
static daemon_user *admit(daemon_hall *hall, const peer_identity *peer, part_error *error) {
    if (!daemon_config_admits(&hall->config, peer, error)) return NULL;
    daemon_user *user = user_for(hall, peer->uid);
    if (!user)
        (void)FAIL_MEMORY(error);
    else if (user->client_count >= USER_MOST_CLIENTS ||
             hall->clients.count >= (size_t)hall->door.most_clients)
        error_set(error, ERROR_BUSY, "partd has too many connections%s",
                  user->client_count >= USER_MOST_CLIENTS ? " from this user" : "");
    else if (user_pay(user, COST_CONNECTION, clock_now_s(), error))
        return user;
    return NULL;
}

static void turn_away(daemon_hall *hall, int socket, const peer_identity *peer, const part_error *cause) {
    size_t size;
    char *line = wire_parting_line(cause, &size);
    if (line) send(socket, line, size, MSG_NOSIGNAL | MSG_DONTWAIT);
    free(line);
    close(socket);
    hall->refused_count++;
    hall_log_sparingly(hall, "refused process %d of user %u: %s", (int)peer->pid, (unsigned)peer->uid,
                       cause->message);
}

static void answer(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    daemon_hall *hall = poll->data;
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        int socket = accept4(hall->door.socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (socket < 0) return;
        peer_identity peer = {0};
        part_error cause;
        daemon_user *user = identify(socket, &peer, &cause) ? admit(hall, &peer, &cause) : NULL;
        if (user) {
            client_open(hall, socket, peer, user);
        } else {
            turn_away(hall, socket, &peer, &cause);
            free(peer.groups);
        }
    }
}

static bool check_vacant(const struct sockaddr_un *address, part_error *error) {
    struct stat file;
    if (lstat(address->sun_path, &file) != 0) return true;
    if (!S_ISSOCK(file.st_mode))
        return FAIL(error, ERROR_INVALID, "%s exists and is no socket", address->sun_path);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool vacant =
        connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 && errno == ECONNREFUSED;
    close(probe);
    return vacant || FAIL(error, ERROR_BUSY, "another partd is listening at %s", address->sun_path);
}

/* Anyone may connect, so that an outsider is told why they are refused. */
static bool listen_at(int socket, const struct sockaddr_un *draft, const char *path, part_error *error) {
    mode_t before = umask(0111);
    bool bound = bind(socket, (const struct sockaddr *)draft, sizeof *draft) == 0;
    umask(before);
    if (bound && listen(socket, SOMAXCONN) == 0 && rename(draft->sun_path, path) == 0) return true;
    error_set_errno(error, "cannot listen at %s", path);
    if (bound) unlink(draft->sun_path);
    return false;
}

static int count_room_for_clients(void) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    rlim_t wanted = MOST_CLIENTS + FILES_FOR_CARDS;
    files.rlim_cur = files.rlim_max < wanted ? files.rlim_max : wanted;
    setrlimit(RLIMIT_NOFILE, &files);
    return (int)(files.rlim_cur * MOST_CLIENTS / wanted);
}

bool door_open(daemon_hall *hall, part_error *error) {
    const char *path = hall->options->socket_path;
    struct sockaddr_un address = {.sun_family = AF_UNIX}, draft = address;
    char folder[sizeof address.sun_path];
    if (!TEXT_FORMAT(draft.sun_path, "%s.%x", path, (unsigned)getpid()))
        return FAIL(error, ERROR_INVALID, "the socket's path is too long: %s", path);
    TEXT_COPY(address.sun_path, path);
    TEXT_COPY(folder, path);
    if (!check_vacant(&address, error)) return false;
    int door = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (door < 0) return FAIL_ERRNO(error, "cannot make a socket");
    if (!folder_create(dirname(folder), error) || !listen_at(door, &draft, path, error)) {
        error_append(error, "; run partd as root, or set PART_SOCKET to a path that you can write");
        close(door);
        return false;
    }
    lstat(path, &hall->door.file);
    hall->door.socket = door;
    hall->door.most_clients = count_room_for_clients();
    uv_poll_init(&hall->loop, &hall->door.poll, door);
    hall->door.poll.data = hall;
    uv_poll_start(&hall->door.poll, UV_READABLE, answer);
    return true;
}

void door_close(daemon_hall *hall) {
    struct stat file;
    const char *path = hall->options->socket_path;
    if (lstat(path, &file) == 0 && file.st_dev == hall->door.file.st_dev &&
        file.st_ino == hall->door.file.st_ino)
        unlink(path);
    uv_close((uv_handle_t *)&hall->door.poll, NULL);
    close(hall->door.socket);
}

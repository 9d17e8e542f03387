#include "gpu/lease.h"

#include "base/file.h"
#include "base/text.h"
#include "gpu/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static void lock_path(const char *state, const char *card_id, char path[PATH_MAX]) {
    state_card_path(state, "locks", card_id, "", path);
}

static bool is_file_held(int fd) {
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* A record lock, since that kind can be looked at without being taken. */
static bool is_file_taken(int fd) {
    struct flock lock = {.l_type = F_WRLCK};
    if (fcntl(fd, F_OFD_SETLK, &lock) == 0) return false;
    return errno == EAGAIN || errno == EACCES || (errno == EBADF && is_file_held(fd));
}

static bool is_folder_taken(int fd) {
    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool lease_take(gpu_lease *lease, const char *state, const gpu *card, part_error *error) {
    char path[PATH_MAX];
    *lease = (gpu_lease){.state_fd = -1, .device_fd = -1};
    TEXT_FORMAT(path, "%s/locks", state);
    if (folder_create(path, error)) {
        lock_path(state, card->id, path);
        lease->state_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
        /* A disk that has turned read-only must not keep a card from being restored. */
        if (lease->state_fd < 0 && errno == EROFS)
            lease->state_fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
        if (lease->state_fd < 0) error_set_errno(error, "cannot open %s", path);
    }
    if (lease->state_fd < 0) {
        error_append(error, "; use sudo, or set PART_STATE_DIR to a folder that you can write");
        return false;
    }
    /* The card's own sysfs folder is what runs with different state folders have in common. */
    if (card->folder[0]) lease->device_fd = open(card->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    lease->held = true;
    if (!is_file_taken(lease->state_fd) && !is_folder_taken(lease->device_fd)) return true;
    lease_end(lease);
    return FAIL(error, ERROR_BUSY,
                "another PART is governing this card; wait for it, or choose another with --gpu");
}

void lease_end(gpu_lease *lease) {
    if (!lease->held) return;
    close(lease->state_fd);
    if (lease->device_fd >= 0) close(lease->device_fd);
    lease->held = false;
}

bool lease_is_held(const char *state, const char *card_id) {
    char path[PATH_MAX];
    lock_path(state, card_id, path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    bool held = is_file_held(fd);
    close(fd);
    return held;
}

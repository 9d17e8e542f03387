/* Preloaded into `part`, this makes the files under PART_SYSFS_ROOT behave as a driver's do, and shows
 * processes' use of cards in /proc. It passes every other call on. */
#include "attributes.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { KFD_FD = 2 };

/* The product opens, writes and closes an attribute in one go, so one record for each thread is enough. */
static _Thread_local struct {
    int fd;
    standin_card *card;
    char name[64];
} writing = {-1, NULL, ""};

static standin_card *card_at(const char *path) {
    static const char CARDS[] = "/class/drm/card";
    const char *root = getenv("PART_SYSFS_ROOT");
    if (!root || strncmp(path, root, strlen(root)) != 0 ||
        strncmp(path + strlen(root), CARDS, strlen(CARDS)) != 0)
        return NULL;
    long index = strtol(path + strlen(root) + strlen(CARDS), NULL, 10);
    standin_card *cards = machine_cards();
    return cards && index < MACHINE_CARDS && cards[index].kind > KIND_NVIDIA ? &cards[index] : NULL;
}

static int serve_text(const char *text, size_t size) {
    int fd = memfd_create("attribute", MFD_CLOEXEC);
    if (fd >= 0 && pwrite(fd, text, size, 0) < 0) abort();
    return fd;
}

/* A process's first two cards take the place of its descriptors 0 and 1, and /dev/kfd that of 2. Returns the
 * card for a path like /proc/PID/FOLDER/FD, or -1. */
static int card_behind(const char *path, const char *folder, standin_process *process, long *fd) {
    char *rest;
    long pid = strncmp(path, "/proc/", 6) == 0 ? strtol(path + 6, &rest, 10) : 0;
    if (pid <= 0 || strncmp(rest, folder, strlen(folder)) != 0 || !machine_cards()) return -1;
    *fd = strtol(rest + strlen(folder), NULL, 10);
    for (int i = 0, earlier = 0; i < MACHINE_CARDS && *fd <= KFD_FD; i++) {
        if (machine_cards()[i].kind <= KIND_NVIDIA ||
            !card_find_process(&machine_cards()[i], (int)pid, process))
            continue;
        if (*fd == KFD_FD ? process->use == USE_ROCM : earlier++ == *fd) return i;
    }
    return -1;
}

static int serve_fdinfo(const char *path) {
    standin_process process;
    long fd;
    int index = card_behind(path, "/fdinfo/", &process, &fd);
    if (index < 0 || fd == KFD_FD) return -1;
    char text[512];
    FILE *out = fmemopen(text, sizeof text, "w");
    attribute_show_client(&machine_cards()[index], &process, out);
    size_t size = (size_t)ftell(out);
    fclose(out);
    return serve_text(text, size);
}

ssize_t readlinkat(int folder, const char *name, char *target, size_t room) {
    ssize_t size = syscall(SYS_readlinkat, folder, name, target, room);
    if (size < 0 || folder < 0 || strlen(name) != 1 || *name > '0' + KFD_FD) return size;
    char link[32], path[64] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
    ssize_t length = readlink(link, path, sizeof path - 3);
    if (length > 0) snprintf(path + length, 3, "/%c", *name);
    standin_process process;
    long fd;
    int index = card_behind(path, "/fd/", &process, &fd);
    if (index < 0) return size;
    return fd == KFD_FD ? snprintf(target, room, "/dev/kfd")
                        : snprintf(target, room, "/dev/dri/renderD%d", 128 + index);
}

static bool refuses(const char *path, bool writes) {
    if (!writes || !machine_refuses_writes() || !card_at(path) ||
        syscall(SYS_faccessat, AT_FDCWD, path, F_OK) != 0)
        return false;
    errno = EACCES;
    return true;
}

int faccessat(int folder, const char *path, int mode, int flags) {
    int (*next)(int, const char *, int, int);
    *(void **)&next = dlsym(RTLD_NEXT, "faccessat");
    return refuses(path, mode & W_OK) ? -1 : next(folder, path, mode, flags);
}

int access(const char *path, int mode) {
    return refuses(path, mode & W_OK) ? -1 : (int)syscall(SYS_faccessat, AT_FDCWD, path, mode);
}

static int serve_attribute(const standin_card *card, const char *name) {
    char text[4096];
    FILE *out = fmemopen(text, sizeof text, "w");
    bool live = attribute_show(card, name, out);
    size_t size = (size_t)ftell(out);
    fclose(out);
    return live ? serve_text(text, size) : -1;
}

static int open_file(const char *path, int flags, mode_t mode) {
    if (refuses(path, (flags & O_ACCMODE) != O_RDONLY)) return -1;
    standin_card *card = flags & O_DIRECTORY ? NULL : card_at(path);
    const char *name = card ? strrchr(path, '/') + 1 : "";
    bool identity =
        strcmp(name, "uevent") == 0 || strcmp(name, "runtime_status") == 0 || strcmp(name, "unique_id") == 0;
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, card ? flags & ~O_TRUNC : flags, mode);
    if (fd < 0 || identity) return fd;
    if (card) card->calls++;
    if (card && (flags & O_ACCMODE) != O_RDONLY) {
        writing.fd = fd;
        writing.card = card;
        snprintf(writing.name, sizeof writing.name, "%s", name);
        return fd;
    }
    if (card && card->read_error) {
        close(fd);
        errno = (int)card->read_error;
        return -1;
    }
    int served = card ? serve_attribute(card, name) : serve_fdinfo(path);
    if (served >= 0) close(fd);
    return served >= 0 ? served : fd;
}

int open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return open_file(path, flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

ssize_t write(int fd, const void *data, size_t size) {
    if (fd != writing.fd) return syscall(SYS_write, fd, data, size);
    writing.fd = -1;
    char text[128];
    snprintf(text, sizeof text, "%.*s", (int)size, (const char *)data);
    size_t length = strlen(text);
    if (length > 0 && text[length - 1] == '\n') text[length - 1] = '\0';
    card_note_write(writing.card, "%s %s", writing.name, text);
    errno = writing.card->read_error ? (int)writing.card->read_error
                                     : attribute_store(writing.card, writing.name, text);
    return errno ? -1 : (ssize_t)size;
}

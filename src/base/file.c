#include "base/file.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *file_read(const char *path, size_t limit_bytes, size_t *size, part_error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_set_errno(error, "cannot read %s", path);
        return NULL;
    }
    char *data = NULL;
    size_t used = 0, room = 0;
    ssize_t got = 1;
    while (got > 0 && used <= limit_bytes) {
        if (used == room) {
            room = room ? 2 * room : 8192;
            char *grown = realloc(data, room + 1);
            if (!grown) {
                got = -1;
                break;
            }
            data = grown;
        }
        got = TEMP_FAILURE_RETRY(read(fd, data + used, room - used));
        if (got > 0) used += (size_t)got;
    }
    if (got < 0) error_set_errno(error, "cannot read %s as a file", path);
    if (got > 0) error_set(error, ERROR_INVALID, "%s is over the limit of %zu bytes", path, limit_bytes);
    close(fd);
    if (got != 0) {
        free(data);
        return NULL;
    }
    data[used] = '\0';
    if (size) *size = used;
    return data;
}

static bool write_all(int fd, const char *data, size_t size) {
    while (size > 0) {
        ssize_t put = TEMP_FAILURE_RETRY(write(fd, data, size));
        if (put < 0) return false;
        data += put;
        size -= (size_t)put;
    }
    return true;
}

static bool is_special(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static bool write_in_place(const char *path, const void *data, size_t size, part_error *error) {
    /* Reopening a standard stream would cut off the file that it is redirected to. */
    int stream = strcmp(path, "/dev/stdout") == 0   ? STDOUT_FILENO
                 : strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO
                                                    : -1;
    int fd = stream >= 0 ? dup(stream) : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool written = fd >= 0 && write_all(fd, data, size);
    if (!written) error_set_errno(error, "cannot write %s", path);
    if (fd >= 0) close(fd);
    return written;
}

static bool sync_parent(const char *path) {
    char copy[PATH_MAX];
    TEXT_COPY(copy, path);
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) return errno == EACCES; /* a folder that may be written but not listed */
    bool synced = fsync(fd) == 0 || errno == EINVAL;
    close(fd);
    return synced;
}

bool file_replace(const char *path, const void *data, size_t size, part_error *error) {
    if (is_special(path)) return write_in_place(path, data, size, error);
    char draft[PATH_MAX];
    if (!TEXT_FORMAT(draft, "%s.%ld.tmp", path, (long)gettid()))
        return FAIL(error, ERROR_INVALID, "the path %.200s... is too long", path);
    unlink(draft);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool replaced = fd >= 0 && write_all(fd, data, size) && fsync(fd) == 0 && rename(draft, path) == 0 &&
                    sync_parent(path);
    if (!replaced) {
        error_set_errno(error, "cannot write %s", path);
        unlink(draft);
    }
    if (fd >= 0) close(fd);
    return replaced;
}

void file_remove_drafts(const char *beside, bool (*is_wanted)(const void *context, const char *path),
                        const void *context) {
    char copy[PATH_MAX], path[PATH_MAX];
    TEXT_COPY(copy, beside);
    const char *folder = dirname(copy);
    DIR *entries = opendir(folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        char *ending = TEXT_FORMAT(path, "%s/%s", folder, entry->d_name) ? strrchr(path, '.') : NULL;
        if (!ending || strcmp(ending, ".tmp") != 0) continue;
        *ending = '\0';
        char *number = strrchr(path, '.');
        if (!number || !number[1] || number[1 + strspn(number + 1, "0123456789")]) continue;
        *number = '\0';
        if (is_wanted(context, path)) unlinkat(dirfd(entries), entry->d_name, 0);
    }
    if (entries) closedir(entries);
}

bool file_check_writable(const char *path, part_error *error) {
    char copy[PATH_MAX];
    struct stat status;
    if (!*path || !TEXT_COPY(copy, path))
        return FAIL(error, ERROR_INVALID, "a file name is empty or too long");
    bool exists = stat(path, &status) == 0;
    if ((exists && S_ISDIR(status.st_mode)) || path[strlen(path) - 1] == '/')
        return FAIL(error, ERROR_INVALID, "cannot write %s: it names a folder, not a file", path);
    const char *target = exists && is_special(path) ? path : dirname(copy);
    if (target != path && stat(target, &status) == 0 && !S_ISDIR(status.st_mode))
        return FAIL(error, ERROR_INVALID, "cannot write %s: %s is not a folder", path, target);
    if (faccessat(AT_FDCWD, target, W_OK, AT_EACCESS) == 0) return true;
    bool no_folder = errno == ENOENT;
    error_set_errno(error, "cannot write %s", path);
    error_append(error, no_folder ? "; create its folder first" : "; choose a place that you can write");
    return false;
}

static bool is_same_node(const char *left, const char *right, mode_t type) {
    struct stat one, other;
    return stat(left, &one) == 0 && stat(right, &other) == 0 && (one.st_mode & S_IFMT) == type &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static const char *last_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool file_is_same(const char *left, const char *right) {
    if (strcmp(left, right) == 0 || is_same_node(left, right, S_IFREG)) return true;
    char one[PATH_MAX], other[PATH_MAX];
    return strcmp(last_name(left), last_name(right)) == 0 && TEXT_COPY(one, left) &&
           TEXT_COPY(other, right) && is_same_node(dirname(one), dirname(other), S_IFDIR);
}

bool folder_create(const char *path, part_error *error) {
    char prefix[PATH_MAX];
    if (!*path || !TEXT_COPY(prefix, path))
        return FAIL(error, ERROR_INVALID, "a folder name is empty or too long");
    for (size_t end = 1; path[end - 1]; end++) {
        if (path[end] && path[end] != '/') continue;
        prefix[end] = '\0';
        if (mkdir(prefix, 0755) != 0 && errno != EEXIST)
            return FAIL_ERRNO(error, "cannot create the folder %s", prefix);
        prefix[end] = path[end];
    }
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return FAIL(error, ERROR_INVALID, "%s is not a folder", path);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *path) { nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT); }

bool path_beside_executable(const char *name, char out[PATH_MAX], part_error *error) {
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable)) return FAIL_ERRNO(error, "cannot locate this executable");
    return text_format(out, PATH_MAX, "%s/%s", dirname(executable), name) ||
           FAIL(error, ERROR_INVALID, "the path of %s is too long", name);
}

bool path_of_shipped(const char *name, char out[PATH_MAX], part_error *error) {
    static const char *const PLACES[] = {"share/part", "../share/part"};
    for (size_t i = 0; i < sizeof PLACES / sizeof *PLACES; i++) {
        char relative[PATH_MAX];
        TEXT_FORMAT(relative, "%s/%s", PLACES[i], name);
        if (!path_beside_executable(relative, out, error)) return false;
        if (access(out, F_OK) == 0) return true;
    }
    return FAIL(error, ERROR_MISSING, "PART's data files are not installed: there is no %s", out);
}

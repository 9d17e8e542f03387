#include "render/load/job.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/encoding.h"

#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDERS_ABOVE = 3 };

bool load_ok(const load_job *job) { return job->fault.kind == ERROR_NONE && scene_check(job->scene, NULL); }

void load_fail(load_job *job, const char *path, const char *format, ...) {
    if (!load_check(job, path)) return;
    char cause[sizeof job->fault.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(&job->fault, ERROR_INVALID, "%s: %s", path, cause);
}

bool load_has_memory(load_job *job, bool enough) {
    return enough || LOAD_FAIL(job, job->path, "out of memory");
}

void *load_allocate(load_job *job, size_t count, size_t item_bytes) {
    if (!load_ok(job)) return NULL;
    void *items = calloc(count ? count : 1, item_bytes);
    load_has_memory(job, items);
    return items;
}

bool load_check(load_job *job, const char *path) {
    if (job->fault.kind != ERROR_NONE) return false;
    if (scene_check(job->scene, &job->fault)) return true;
    error_prefix(&job->fault, "%s: ", path);
    return false;
}

void load_warn(load_job *job, const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (load_ok(job)) index_set(job, job->warned, line, 0);
}

uint32_t index_of(const json_t *indices, const char *name) {
    const json_t *index = json_object_get(indices, name);
    return index ? (uint32_t)json_integer_value(index) : NO_INDEX;
}

void index_set(load_job *job, json_t *indices, const char *name, size_t index) {
    load_has_memory(job, json_object_set_new_nocheck(indices, name, json_integer((json_int_t)index)) == 0);
}

/* Respells `part`, which ends `path`, as the entry of its folder that differs from it only in letter case. */
static bool match_case(char *path, char *part) {
    char folder[PATH_MAX];
    TEXT_FORMAT(folder, "%.*s.", (int)(part - path), path);
    DIR *entries = opendir(folder);
    if (!entries) return false;
    const struct dirent *entry = readdir(entries);
    while (entry && strcasecmp(entry->d_name, part) != 0) entry = readdir(entries);
    if (entry) memcpy(part, entry->d_name, strlen(part) + 1);
    closedir(entries);
    return entry;
}

static bool find_in(const char *folder, const char *name, char found[PATH_MAX]) {
    if (name[0] == '/') folder = "";
    if (!text_format(found, PATH_MAX, "%s%s", folder, name)) return false;
    char *part = found + strlen(folder);
    for (bool more = true; more;) {
        char *end = part + strcspn(part, "/\\");
        more = *end;
        *end = '\0';
        if (*part && access(found, F_OK) != 0 && !match_case(found, part)) return false;
        if (more) *end = '/';
        part = end + 1;
    }
    struct stat status;
    return stat(found, &status) == 0 && S_ISREG(status.st_mode);
}

static const char *last_part(const char *name) {
    const char *part = name + strlen(name);
    while (part > name && part[-1] != '/' && part[-1] != '\\') part--;
    return part;
}

/* Empty, or ending in a slash. */
static void folder_of(const char *path, char folder[PATH_MAX]) {
    const char *slash = strrchr(path, '/');
    text_format(folder, PATH_MAX, "%.*s", slash ? (int)(slash + 1 - path) : 0, path);
}

bool find_beside(const char *referrer, const char *name, char found[PATH_MAX]) {
    char folder[PATH_MAX];
    folder_of(referrer, folder);
    return find_in(folder, name, found) || find_in(folder, last_part(name), found);
}

bool find_around(const char *referrer, const char *name, char found[PATH_MAX]) {
    char folder[PATH_MAX];
    folder_of(referrer, folder);
    if (find_in(folder, name, found) || find_in("", name, found) || find_in(folder, last_part(name), found))
        return true;
    for (int above = 0; above < FOLDERS_ABOVE && last_part(name) != name; above++) {
        size_t used = strlen(folder);
        if (text_format(folder + used, sizeof folder - used, "../") && find_in(folder, name, found))
            return true;
    }
    return false;
}

char *load_bytes(load_job *job, const char *path, size_t *size) {
    notify(job->inputs, "%s", path);
    return load_ok(job) ? file_read(path, LOAD_MAX_FILE_BYTES, size, &job->fault) : NULL;
}

char *load_text(load_job *job, const char *path) {
    notify(job->inputs, "%s", path);
    return load_ok(job) ? text_file_read(path, LOAD_MAX_FILE_BYTES, NULL, &job->fault) : NULL;
}

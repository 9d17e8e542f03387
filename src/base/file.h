/* Whole files: read within a limit, and replaced atomically. */
#ifndef PART_BASE_FILE_H
#define PART_BASE_FILE_H

#include "base/error.h"

#include <limits.h>
#include <stddef.h>

/* The caller frees the result, which has a NUL after its `size` bytes. */
char *file_read(const char *path, size_t limit_bytes, size_t *size, part_error *error);

/* After a crash or power cut, `path` holds either what it held before or all of `data`.
 * A path that is no regular file (a pipe, /dev/stdout) is written in place. */
bool file_replace(const char *path, const void *data, size_t size, part_error *error);

/* Removes the drafts that a killed file_replace has left in the folder of `beside`, for the paths that are
 * wanted. */
void file_remove_drafts(const char *beside, bool (*is_wanted)(const void *context, const char *path),
                        const void *context);

/* Checks, without changing anything, that file_replace could succeed. */
bool file_check_writable(const char *path, part_error *error);

/* Whether two paths lead to the same regular file, or to the same name in a folder: it need not exist yet. */
bool file_is_same(const char *left, const char *right);

/* Like mkdir -p. */
bool folder_create(const char *path, part_error *error);

/* Like rm -rf: it follows no link, and leaves what it cannot remove. */
void folder_remove(const char *path);

/* The path of `name` in the folder of the running executable. */
bool path_beside_executable(const char *name, char out[PATH_MAX], part_error *error);

/* The path of one of PART's own data files or folders, in a build or where it is installed. */
bool path_of_shipped(const char *name, char out[PATH_MAX], part_error *error);

#endif

#include "renderer.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

bool renderer_find(char path[PATH_MAX], part_error *error) {
    if (!path_beside_executable("part-render", path, error)) return false;
    return access(path, X_OK) == 0 ||
           FAIL(error, ERROR_MISSING,
                "rendering needs %s; install the package part-render, or build it with `make`", path);
}

bool renderer_run(const char *const *words, part_error *error) {
    pid_t child;
    int status;
    errno = posix_spawn(&child, words[0], NULL, NULL, (char *const *)words, environ);
    if (errno != 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return FAIL_ERRNO(error, "cannot run %s", words[0]);
    return status == 0 || FAIL(error, ERROR_SYSTEM, "part-render did not finish, so there is no report");
}

#include "govern/child.h"

#include "client/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    int exit_status, cause;
} start_failure;

/* No other thread exists yet, so the child may allocate. */
static start_failure become_program(char *const *words, const invoking_user *user, const sigset_t *mask,
                                    const char *channel) {
    bool ready = setenv(CHANNEL_VARIABLE, channel, 1) == 0 && privilege_become(user);
    if (ready && user->through_sudo && user->name[0])
        ready = setenv("HOME", user->home, 1) == 0 && setenv("USER", user->name, 1) == 0 &&
                setenv("LOGNAME", user->name, 1) == 0;
    if (!ready) return (start_failure){EXIT_PART_FAILED, errno};
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(words[0], words);
    return (start_failure){errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, errno};
}

pid_t child_start(char *const *words, const invoking_user *user, const sigset_t *mask, const char *channel,
                  int *exit_status, part_error *error) {
    int report[2];
    start_failure failure = {EXIT_PART_FAILED, 0};
    pid_t child = -1;
    if (pipe2(report, O_CLOEXEC) == 0) {
        child = fork();
        if (child == 0) {
            failure = become_program(words, user, mask, channel);
            _exit(write(report[1], &failure, sizeof failure) < 0 ? EXIT_PART_FAILED : failure.exit_status);
        }
        failure.cause = errno;
        close(report[1]);
        bool started = child > 0 && TEMP_FAILURE_RETRY(read(report[0], &failure, sizeof failure)) == 0;
        close(report[0]);
        if (started) return child;
        if (child > 0) waitpid(child, NULL, 0);
        errno = failure.cause;
    }
    *exit_status = failure.exit_status;
    error_set_errno(error, "cannot run '%s'", words[0]);
    if (failure.exit_status == EXIT_NOT_FOUND)
        error_append(error, "; give its path%s", user->through_sudo ? " (sudo changes PATH)" : "");
    return -1;
}

#include "govern/child.h"

#include "base/text.h"
#include "client/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_missing(const char *path) {
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

bool child_find(const char *program, char path[PATH_MAX]) {
    if (strchr(program, '/')) return text_format(path, PATH_MAX, "%s", program) && !is_missing(path);
    for (const char *folders = getenv("PATH"); folders && *program; folders++) {
        int length = (int)strcspn(folders, ":");
        text_format(path, PATH_MAX, "%.*s%s%s", length, folders, length ? "/" : "", program);
        if (!is_missing(path)) return true;
        folders += length;
        if (!*folders) break;
    }
    return false;
}

bool child_check_exists(const char *program, const invoking_user *user, part_error *error) {
    char path[PATH_MAX];
    if (child_find(program, path)) return true;
    if (strchr(program, '/'))
        return FAIL(error, ERROR_MISSING, "cannot run '%s': no such file; check its path", program);
    if (!getenv("PATH")) return true; /* execvp has a default of its own */
    return FAIL(error, ERROR_MISSING, "cannot run '%s': it is not on the PATH%s; give its path", program,
                user->through_sudo ? ", which sudo changes" : "");
}

typedef struct {
    int exit_status, cause;
} start_failure;

static bool set_streams(const child_request *request) {
    const int *fds = request->output_fds;
    if (fds && (dup2(fds[0], STDOUT_FILENO) < 0 || dup2(fds[1], STDERR_FILENO) < 0)) return false;
    if (!request->unattended) return true;
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && setsid() >= 0;
}

/* The C library keeps malloc usable after fork, and no other thread changes the environment. */
static bool set_environment(const child_request *request) {
    const invoking_user *user = request->user;
    if (request->channel ? setenv(CHANNEL_VARIABLE, request->channel, 1) : unsetenv(CHANNEL_VARIABLE))
        return false;
    if (request->hooks && !hooks_enable(request->hooks)) return false;
    return !user->through_sudo || !user->name[0] ||
           (setenv("HOME", user->home, 1) == 0 && setenv("USER", user->name, 1) == 0 &&
            setenv("LOGNAME", user->name, 1) == 0);
}

static start_failure become_program(const child_request *request) {
    if (!set_streams(request) || !set_environment(request) || !privilege_become(request->user))
        return (start_failure){EXIT_PART_FAILED, errno};

    sigprocmask(SIG_SETMASK, request->mask, NULL);
    execvp(request->words[0], request->words);
    return (start_failure){errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, errno};
}

pid_t child_start(const child_request *request, int *exit_status, part_error *error) {
    int report[2];
    start_failure failure = {EXIT_PART_FAILED, 0};
    pid_t child = -1;
    if (pipe2(report, O_CLOEXEC) == 0) {
        child = fork();
        if (child == 0) {
            failure = become_program(request);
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
    error_set_errno(error, "cannot run '%s'", request->words[0]);
    return -1;
}

pid_t child_tether(pid_t child) {
    pid_t parent = getpid(), tether = fork();
    if (tether != 0) return tether;
    closefrom(0); /* the leases and the guardian's socket must end with PART */
    setsid();
    sigset_t wake;
    sigemptyset(&wake);
    sigaddset(&wake, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wake, NULL);
    prctl(PR_SET_NAME, "part-tether");
    prctl(PR_SET_PDEATHSIG, SIGUSR1);
    while (getppid() == parent) sigwaitinfo(&wake, NULL);
    kill(-child, SIGKILL);
    _exit(0);
}

void child_untether(pid_t tether) {
    if (tether > 0 && kill(tether, SIGKILL) == 0) waitpid(tether, NULL, 0);
}

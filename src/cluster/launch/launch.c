#include "cluster/launch/launch.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "cluster/launch/attempt.h"
#include "cluster/launch/beacon.h"
#include "cluster/launch/offspring.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TOKEN_LETTERS = 6, FRUITLESS_RESTARTS = 3 };
static const int ENDING_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static void remove_files(const mpirun_request *request) {
    char pattern[PATH_MAX];
    glob_t found;
    TEXT_FORMAT(pattern, TRANSPORT_MEMORY_FOLDER "*", request->token);
    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++) folder_remove(found.gl_pathv[i]);
    globfree(&found);
    folder_remove(request->folder);
}

/* If none answers, the restart fails and MPI says why. */
static void drop_dead_hosts(const launch_config *config, mpirun_request *request) {
    host_list *hosts = &request->hosts;
    bool answers[MAX_RANKS];
    size_t kept = 0;
    mpirun_probe(request, answers);
    if (!memchr(answers, true, hosts->count)) return;
    for (size_t i = 0; i < hosts->count; i++) {
        if (answers[i])
            hosts->items[kept++] = hosts->items[i];
        else
            notify(&config->warnings, "%s does not answer, and is left out", host_name(&hosts->items[i]));
    }
    hosts->count = kept;
    request->rank_count = hosts_rank_count(hosts);
    if (!answers[0])
        notify(&config->warnings, "%s now coordinates, and writes the files", host_name(hosts->items));
}

static bool give_up(const launch_config *config, attempt_result *result, int restart_count,
                    part_error *error) {
    for (char *rest = result->noise, *line; (line = strsep(&rest, "\n"));)
        if (*line) notify(&config->lines, "mpirun: %s", line);
    if (restart_count == 0) return FAIL(error, ERROR_SYSTEM, "the job could not start: %s", result->cause);
    return FAIL(error, ERROR_SYSTEM, "%s, and %d restarts have brought the job no further", result->cause,
                FRUITLESS_RESTARTS);
}

static bool supervise(const launch_config *config, mpirun_request *request, const sigset_t *signals,
                      launch_outcome *outcome, part_error *error) {
    attempt_result result;
    for (int fruitless = 0, furthest = 0; attempt_run(config, request, signals, &result, error);
         request->restart_count++) {
        *outcome = (launch_outcome){result.has_ended ? result.status : EXIT_FAILURE, result.signal_number};
        if (result.has_ended || result.signal_number) return true;
        fruitless = result.frames_done > furthest ? 1 : fruitless + 1;
        furthest = result.frames_done > furthest ? result.frames_done : furthest;
        if (fruitless > FRUITLESS_RESTARTS ||
            (request->restart_count == 0 && !result.has_begun && !result.may_pass))
            return give_up(config, &result, request->restart_count, error);
        notify(&config->warnings, "%s; restarting the job from its last checkpoint", result.cause);
        request->loss_count += 1 + result.loss_count;
        drop_dead_hosts(config, request);
    }
    return false;
}

/* Ctrl-Z stops a job on this machine. Ranks elsewhere would take that for the coordinator's death. */
static void suspend(const launch_config *config) {
    if (config->hosts)
        notify(&config->warnings, "a job on several hosts renders on while its launcher is stopped");
    if (!config->hosts) offspring_signal(SIGSTOP);
    raise(SIGSTOP);
    if (!config->hosts) offspring_signal(SIGCONT);
}

static bool await_supervisor(const launch_config *config, pid_t supervisor, const sigset_t *signals,
                             launch_outcome *outcome, part_error *error) {
    int status;
    while (waitpid(supervisor, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(signals, NULL);
        if (number == SIGTSTP) suspend(config);
        if (number > 0 && number != SIGTSTP && number != SIGCHLD) kill(supervisor, number);
    }
    offspring_end(0);
    *outcome = (launch_outcome){WEXITSTATUS(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0};
    return !outcome->signal_number || sigismember(signals, outcome->signal_number) ||
           FAIL(error, ERROR_SYSTEM, "the job's supervisor was killed by signal %d", outcome->signal_number);
}

static bool split_and_run(const launch_config *config, mpirun_request *request, launch_outcome *outcome,
                          part_error *error) {
    sigset_t ending, blocked;
    sigemptyset(&ending);
    for (int i = 0; i < COUNT_OF(ENDING_SIGNALS);
         i++) { /* what the caller ignores, as nohup does, stays ignored */
        struct sigaction action;
        if (sigaction(ENDING_SIGNALS[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&ending, ENDING_SIGNALS[i]);
    }
    sigset_t awaited = ending;
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTSTP);
    blocked = awaited;
    sigaddset(&blocked, SIGPIPE);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &blocked, &request->mask);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    request->caller = getpid();
    pid_t supervisor = fork();
    if (supervisor < 0) return FAIL_ERRNO(error, "cannot start the job's supervisor");
    if (supervisor > 0) return await_supervisor(config, supervisor, &awaited, outcome, error);
    setsid(); /* the terminal's signals then reach the ranks only as a request to stop */
    prctl(PR_SET_NAME, "part-supervisor");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGCONT); /* it must be running to notice */
    return supervise(config, request, &ending, outcome, error);
}

static bool check_arguments(char *const *arguments, part_error *error) {
    for (; *arguments; arguments++)
        if (strcmp(*arguments, ":") == 0)
            return FAIL(error, ERROR_INVALID, "mpirun takes a lone ':' for its own; write ./: instead");
    return true;
}

static bool mark_folder(const char *folder, part_error *error) {
    char path[PATH_MAX];
    TEXT_FORMAT(path, "%s/" JOB_FOLDER_MARK, folder);
    return folder_create(path, error);
}

bool launch_job(const launch_config *config, launch_outcome *outcome, part_error *error) {
    char folder[PATH_MAX];
    const char *temporary = getenv("TMPDIR");
    TEXT_FORMAT(folder, "%s/part-render-XXXXXX", temporary && *temporary == '/' ? temporary : "/tmp");
    mpirun_request request = {.arguments = config->arguments,
                              .rank_count = config->rank_count,
                              .token = folder + strlen(folder) - TOKEN_LETTERS,
                              .folder = folder};
    bool is_ready =
        check_arguments(config->arguments, error) &&
        (!config->hosts || hosts_parse(config->hosts, config->rank_count, &request.hosts, error)) &&
        transport_check_mpi(error) && mpirun_find_version(&request.major_version, error) &&
        (mkdtemp(folder) || FAIL_ERRNO(error, "cannot create the job's folder %s", folder));
    bool has_run = is_ready && mark_folder(folder, error) && split_and_run(config, &request, outcome, error);
    if (is_ready) remove_files(&request);
    free(request.hosts.items);
    return has_run;
}

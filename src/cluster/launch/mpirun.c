#include "cluster/launch/mpirun.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "client/channel.h"
#include "cluster/launch/beacon.h"
#include "cluster/launch/offspring.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROBES_AT_ONCE = 32, PROBE_S = 10 };

/* The user's own values stay. The ob1 layer outlives a dead peer, and with direct routes no node needs
 * another. */
static const char *const DEFAULTS[][2] = {{"OMPI_MCA_pml", "ob1"},
                                          {"OMPI_MCA_routed", "direct"},
                                          {"OMPI_MCA_plm_rsh_no_tree_spawn", "1"},
                                          {"OMPI_MCA_odls_base_sigkill_timeout", "0"},
                                          {"PMIX_MCA_gds", "hash"},
                                          {"HWLOC_COMPONENTS", "-gl,-opencl"}};
static const char *const ONE_MACHINE_DEFAULTS[][2] = {
    {"OMPI_MCA_btl", "self,vader"}, {"OMPI_MCA_oob_tcp_if_include", "lo"}, {"OMPI_MCA_plm", "isolated"}};

bool mpirun_find_version(int *major_version, part_error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return FAIL_ERRNO(error, "cannot run mpirun");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child;
    bool started =
        posix_spawnp(&child, "mpirun", &actions, NULL, (char *[]){"mpirun", "--version", NULL}, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char text[1024];
    size_t used = 0;
    for (ssize_t got; (got = read(ends[0], text + used, sizeof text - 1 - used)) > 0;) used += (size_t)got;
    text[used] = '\0';
    close(ends[0]);
    if (!started)
        return FAIL(error, ERROR_MISSING, "more than one rank needs mpirun on the PATH; install openmpi-bin");
    waitpid(child, NULL, 0);
    const char *name = strstr(text, "(Open MPI) ");
    *major_version = name ? (int)strtol(strchr(name, ')') + 1, NULL, 10) : 0;
    return *major_version >= 4 ||
           FAIL(error, ERROR_UNSUPPORTED,
                "the mpirun on the PATH is not that of Open MPI 4 or later; install openmpi-bin");
}

static void set_number(const char *name, int number) {
    char text[16];
    TEXT_FORMAT(text, "%d", number);
    setenv(name, text, true);
}

static void set_environment(const mpirun_request *request) {
    for (int i = 0; i < COUNT_OF(DEFAULTS); i++) setenv(DEFAULTS[i][0], DEFAULTS[i][1], false);
    for (int i = 0; i < COUNT_OF(ONE_MACHINE_DEFAULTS) && request->hosts.count == 0; i++)
        setenv(ONE_MACHINE_DEFAULTS[i][0], ONE_MACHINE_DEFAULTS[i][1], false);
    setenv("OMPI_MCA_btl", "self,vader,tcp", false);
    setenv("TMPDIR", request->folder, true);
    unsetenv(CHANNEL_VARIABLE); /* one governor cannot follow several ranks */
    setenv(JOB_TOKEN_VARIABLE, request->token, true);
    setenv(JOB_FOLDER_VARIABLE, request->folder, true);
    const char *places = hosts_format(&request->hosts);
    setenv(JOB_HOSTS_VARIABLE, places ? places : "", true);
    set_number(JOB_RESTARTS_VARIABLE, request->restart_count);
    set_number(JOB_LOSSES_VARIABLE, request->loss_count);
}

typedef ARRAY(const char *) word_list;

static void add(word_list *words, const char *word) {
    if (!word || !ARRAY_PUSH(*words, word)) _exit(EXIT_FAILURE);
}

static void add_pair(word_list *words, const char *option, const char *value) {
    add(words, option);
    add(words, value);
}

static void add_command(word_list *words, const mpirun_request *request) {
    set_environment(request);
    add(words, "mpirun");
    if (geteuid() == 0) add(words, "--allow-run-as-root");
    add_pair(words, "--bind-to", "none");
}

/* A line for each rank. With a plain list of hosts, mpirun would put its own machine first. */
static const char *write_hosts(const mpirun_request *request) {
    char *path = NULL;
    FILE *file = asprintf(&path, "%s/hosts", request->folder) > 0 ? fopen(path, "we") : NULL;
    for (int rank = 0; file && rank < request->rank_count; rank++)
        fprintf(file, "%s\n", host_name(&request->hosts.items[hosts_index_of_rank(&request->hosts, rank)]));
    return file && fclose(file) == 0 ? path : NULL;
}

/* In the child, whose memory goes with the exec. */
static void become_mpirun(const mpirun_request *request) {
    word_list words = {0};
    char count[16], here[32], self[PATH_MAX];
    TEXT_FORMAT(count, "%d", request->rank_count);
    TEXT_FORMAT(here, "localhost:%d", request->rank_count);
    add_command(&words, request);
    if (request->major_version == 4) add(&words, "--enable-recovery");
    if (request->major_version > 4) add_pair(&words, "--with-ft", "ulfm");
    add_pair(&words, "--map-by", request->hosts.count > 0 ? "seq:oversubscribe" : "slot:oversubscribe");
    if (request->hosts.count > 0) add_pair(&words, "--hostfile", write_hosts(request));
    if (request->hosts.count == 0) add_pair(&words, "--host", here);
    add_pair(&words, "-n", count);
    /* PART_READ_ONLY, above all, must hold on every node. */
    for (char **entry = environ; *entry; entry++)
        if (text_starts_with(*entry, "PART_")) add_pair(&words, "-x", strndup(*entry, strcspn(*entry, "=")));
    add(&words, realpath("/proc/self/exe", self));
    for (char *const *argument = request->arguments; *argument; argument++) add(&words, *argument);
    if (ARRAY_PUSH(words, NULL)) execvp(words.items[0], (char *const *)words.items);
    _exit(EXIT_FAILURE);
}

bool mpirun_start(const mpirun_request *request, mpirun_process *process, part_error *error) {
    int input[2] = {-1, -1}, errors[2] = {-1, -1};
    pid_t child = pipe2(input, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        sigprocmask(SIG_SETMASK, &request->mask, NULL);
        if (dup2(input[0], STDIN_FILENO) < 0 || dup2(errors[1], STDERR_FILENO) < 0) _exit(EXIT_FAILURE);
        become_mpirun(request);
    }
    if (child < 0) error_set_errno(error, "cannot run mpirun");
    if (child > 0) fcntl(input[1], F_SETFL, O_NONBLOCK);
    *process = (mpirun_process){child, input[1], errors[0]};
    int unused[] = {input[0], errors[1], child < 0 ? input[1] : -1, child < 0 ? errors[0] : -1};
    for (int i = 0; i < COUNT_OF(unused); i++)
        if (unused[i] >= 0) close(unused[i]);
    return child > 0;
}

static pid_t start_probe(const mpirun_request *request, const job_host *host) {
    pid_t child = fork();
    if (child != 0) return child;
    word_list words = {0};
    int nothing = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) dup2(nothing, stream);
    add_command(&words, request);
    add_pair(&words, "--host", host_name(host));
    add_pair(&words, "-n", "1");
    add(&words, "true");
    if (ARRAY_PUSH(words, NULL)) execvp(words.items[0], (char *const *)words.items);
    _exit(EXIT_FAILURE);
}

/* Its wait status, or -1 if it has not ended in time. */
static int await_probe(pid_t probe, double end_s) {
    int status = -1;
    while (probe > 0 && waitpid(probe, &status, WNOHANG) == 0 && clock_now_s() < end_s) clock_sleep(0.01);
    return status;
}

void mpirun_probe(const mpirun_request *request, bool *answers) {
    for (size_t first = 0; first < request->hosts.count; first += PROBES_AT_ONCE) {
        const job_host *hosts = request->hosts.items + first;
        pid_t probes[PROBES_AT_ONCE];
        int statuses[PROBES_AT_ONCE],
            count = (int)fmin(PROBES_AT_ONCE, (double)(request->hosts.count - first));
        for (int i = 0; i < count; i++) probes[i] = start_probe(request, &hosts[i]);
        double end_s = clock_now_s() + PROBE_S;
        for (int i = 0; i < count; i++) statuses[i] = await_probe(probes[i], end_s);
        /* Beside other mpiruns, one can fail though its host is well, so a failure is tried again alone. */
        end_s = clock_now_s() + PROBE_S;
        for (int i = 0; i < count; i++) {
            if (statuses[i] > 0 && clock_now_s() < end_s)
                statuses[i] = await_probe(start_probe(request, &hosts[i]), end_s);
            answers[first + i] = statuses[i] == 0;
        }
        offspring_end(0);
    }
}

#include "delegate.h"

#include "join.h"
#include "progress.h"
#include "voice.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "client/channel.h"
#include "cluster/launch/launch.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_PART_FAILED = 125, EXIT_NOT_FOUND = 127, SIGNAL_STATUS_BASE = 128, MOST_MORE_WORDS = 4 };

static void show_progress(void *context, int frames_done, double fraction_of_frame) {
    progress_meter *meter = context;
    if (frames_done == 0 && fraction_of_frame == 0) meter->began_s = NAN; /* the ranks are still loading */
    if (!is_known(meter->began_s) && frames_done + fraction_of_frame > 0) {
        *meter = progress_begin(meter->frame_count, meter->quiet);
        meter->first_frame = frames_done;
    }
    meter->frame = frames_done;
    progress_report(meter, fraction_of_frame);
}

static void end_by(int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
}

int delegate_to_launcher(const render_settings *settings, char *const *arguments) {
    const cluster_settings *cluster = &settings->cluster;
    progress_meter meter = progress_begin(settings->frame_count, settings->quiet || settings->window);
    launch_config config = {.arguments = arguments,
                            .rank_count = cluster->rank_count,
                            .hosts = cluster->hosts,
                            .patience_s = cluster_patience_s(cluster),
                            .is_verbose = cluster->verbose,
                            .lines = LINES,
                            .warnings = WARNINGS,
                            .progress = show_progress,
                            .context = &meter};
    launch_outcome outcome;
    part_error error;
    if (!launch_job(&config, &outcome, &error)) return voice_complain(&error, EXIT_FAILURE);
    progress_clear();
    if (outcome.signal_number) end_by(outcome.signal_number);
    return outcome.status;
}

bool delegate_needs_governor(const render_settings *settings) {
    return settings->cluster.target_fps > 0 && !settings->cluster.sync_only && !getenv(CHANNEL_VARIABLE);
}

/* A rank stays behind, to tell the others if its governor does not start. Signals reach both through their
 * group. */
static bool run_governor(char *const *words, bool stays, int *status, part_error *error) {
    pid_t child;
    if (!stays) execv(words[0], words);
    if (!stays || (errno = posix_spawn(&child, words[0], NULL, NULL, words, environ)) != 0)
        return FAIL_ERRNO(error, "--target-fps needs %s", words[0]);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    TEMP_FAILURE_RETRY(waitpid(child, status, 0));
    signal(SIGTERM, SIG_DFL);
    *status = WIFEXITED(*status) ? WEXITSTATUS(*status) : SIGNAL_STATUS_BASE + WTERMSIG(*status);
    return *status < EXIT_PART_FAILED || *status > EXIT_NOT_FOUND ||
           FAIL(error, ERROR_SYSTEM, "its governor could not start");
}

int delegate_to_governor(const render_settings *settings, char *const *arguments) {
    const cluster_settings *cluster = &settings->cluster;
    char part[PATH_MAX], self[PATH_MAX], fps[32];
    TEXT_FORMAT(fps, "%.17g", cluster->target_fps);
    size_t count = 0;
    while (arguments[count]) count++;
    char *first[] = {part, "run", "--fps", fps, "--no-hooks"};
    char **words = calloc(COUNT_OF(first) + MOST_MORE_WORDS + count + 1, sizeof *words);
    part_error error;
    int status;
    if (words) {
        char **next = mempcpy(words, first, sizeof first);
        if (cluster->apply) *next++ = "--apply";
        if (settings->quiet || (cluster->role == ROLE_RANK && !cluster->verbose)) *next++ = "--quiet";
        *next++ = "--";
        *next++ = self;
        memcpy(next, arguments, count * sizeof *words);
    }
    bool has_run =
        (words || FAIL_MEMORY(&error)) && path_beside_executable("part", part, &error) &&
        (realpath("/proc/self/exe", self) || FAIL_ERRNO(&error, "cannot locate this executable")) &&
        run_governor(words, cluster->role == ROLE_RANK, &status, &error);
    free(words);
    if (has_run) return status;
    return cluster->role == ROLE_RANK ? join_cluster(settings, &error) : voice_complain(&error, EXIT_FAILURE);
}

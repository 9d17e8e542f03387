#include "cluster/launch/attempt.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "cluster/launch/beacon.h"
#include "cluster/launch/offspring.h"
#include "cluster/post/digest.h"

#include <limits.h>
#include <poll.h>
#include <unistd.h>

enum { LOOK_EVERY_MS = 50, RECENT_NOTES = 32 };
static const double START_HERE_S = 20, START_S = 60, GREET_EVERY_S = 0.25, START_FOR_EACH_RANK_S = 0.5,
                    LONGEST_STEP_S = 0.2;
static const double LAST_WORDS_S = 0.4; /* for lines that are still on their way when a rank is found dead */
static const double LEAVING_S = 2.5, LEAVING_AFTER_LOSS_S = 0.3, ECHO_S = 1, DAEMONS_LEAVING_S = 2;

typedef struct {
    const launch_config *config;
    const mpirun_request *request;
    attempt_result *result;
    mpirun_process mpirun;
    pid_t local_pids[MAX_RANKS]; /* 0 for a rank that is elsewhere, or has not been heard */
    char line[2 * PIPE_BUF];
    size_t line_bytes, note_count;
    uint64_t notes[RECENT_NOTES];
    double silent_s, dead_s, signalled_s, ended_s, greeted_s;
    bool is_cut_short;
} watch;

static void hear_beacon(watch *state, const beacon *signal) {
    attempt_result *result = state->result;
    bool names_rank = signal->number >= 0 && signal->number < state->request->rank_count;
    pid_t pid = (pid_t)clamp(known_or(signal->value, 0), 0, INT_MAX);
    if (signal->kind == BEACON_SAY) notify(&state->config->lines, "%s", signal->text);
    if (signal->kind == BEACON_HERE && names_rank && offspring_includes(pid))
        state->local_pids[signal->number] = pid;
    result->loss_count += signal->kind == BEACON_LOST;
    if (signal->kind == BEACON_BEAT) {
        result->has_begun = true;
        result->frames_done = signal->number;
        state->silent_s = 0;
        state->config->progress(state->config->context, signal->number, signal->value);
    }
    if (signal->kind == BEACON_END) {
        result->has_ended = true;
        result->status = signal->number;
        state->ended_s = clock_now_s();
    }
}

/* Every rank's governor may have the same to say. */
static void hear_governor(watch *state, const char *line) {
    uint64_t name = digest_name(line);
    for (int i = 0; i < RECENT_NOTES; i++)
        if (state->notes[i] == name) return;
    state->notes[state->note_count++ % RECENT_NOTES] = name;
    notify(&state->config->lines, "%s", line);
}

static void hear_line(watch *state, char *line) {
    beacon signal;
    char *noise = state->result->noise;
    text_make_printable(line);
    if (beacon_parse(state->request->token, line, &signal))
        hear_beacon(state, &signal);
    else if (state->config->is_verbose)
        notify(&state->config->lines, "%s", line);
    else if (text_starts_with(line, "part: "))
        hear_governor(state, line);
    else if (line[strspn(line, "- ")])
        text_format(noise + strlen(noise), sizeof state->result->noise - strlen(noise), "%s\n", line);
}

/* False at the end of the output. */
static bool read_lines(watch *state) {
    if (poll(&(struct pollfd){state->mpirun.errors, POLLIN, 0}, 1, LOOK_EVERY_MS) <= 0) return true;
    ssize_t got = read(state->mpirun.errors, state->line + state->line_bytes,
                       sizeof state->line - 1 - state->line_bytes);
    if (got <= 0) return false;
    state->line_bytes += (size_t)got;
    for (char *end; (end = memchr(state->line, '\n', state->line_bytes)) ||
                    state->line_bytes == sizeof state->line - 1;) {
        size_t length = end ? (size_t)(end - state->line) : state->line_bytes, used = length + (end != NULL);
        state->line[length] = '\0';
        hear_line(state, state->line);
        memmove(state->line, state->line + used, state->line_bytes -= used);
    }
    return true;
}

static void take_signals(watch *state, const sigset_t *signals) {
    for (int number; (number = sigtimedwait(signals, NULL, &(struct timespec){0})) > 0;) {
        attempt_result *result = state->result;
        if (result->signal_number == 0) state->signalled_s = clock_now_s();
        result->signal_number = number;
        state->is_cut_short |= !result->has_begun || clock_now_s() > state->signalled_s + ECHO_S ||
                               !beacon_tell(state->mpirun.input, WORD_STOP);
    }
    if (getppid() == state->request->caller) return;
    state->result->signal_number = SIGTERM;
    state->is_cut_short = true;
}

static void show_life(watch *state) {
    if (!state->result->has_begun || clock_now_s() < state->greeted_s + GREET_EVERY_S) return;
    state->greeted_s = clock_now_s();
    beacon_tell(state->mpirun.input, WORD_ALIVE);
}

/* Until all have joined, MPI would wait for ever for any rank that has died. */
static const char *find_death(watch *state) {
    for (int rank = 0; rank < (state->result->has_begun ? 1 : state->request->rank_count); rank++)
        if (state->local_pids[rank] && !offspring_includes(state->local_pids[rank])) {
            state->result->may_pass = true;
            return rank == COORDINATOR ? "the coordinator has died" : "a rank has died while starting";
        }
    return offspring_includes(state->mpirun.pid) ? NULL : "mpirun has ended early";
}

static bool is_over(watch *state, double step_s) {
    attempt_result *result = state->result;
    if (result->has_ended)
        return clock_now_s() > state->ended_s + (result->loss_count > 0 ? LEAVING_AFTER_LOSS_S : LEAVING_S);
    if (!result->cause) result->cause = find_death(state);
    if (result->cause) return (state->dead_s += step_s) > LAST_WORDS_S;
    double start_s = state->request->hosts.count > 0 ? START_S : START_HERE_S;
    double patience_s = result->has_begun ? state->config->patience_s
                                          : start_s + START_FOR_EACH_RANK_S * state->request->rank_count;
    if ((state->silent_s += step_s) <= patience_s) return false;
    result->may_pass = true;
    result->cause =
        result->has_begun ? "the coordinator has stopped answering" : "the ranks did not start in time";
    return true;
}

bool attempt_run(const launch_config *config, const mpirun_request *request, const sigset_t *signals,
                 attempt_result *result, part_error *error) {
    watch state = {.config = config, .request = request, .result = result};
    *result = (attempt_result){0};
    if (!mpirun_start(request, &state.mpirun, error)) return false;
    for (double looked_s = clock_now_s(); !state.is_cut_short && read_lines(&state);) {
        double step_s = fmin(clock_now_s() - looked_s, LONGEST_STEP_S);
        looked_s = clock_now_s();
        take_signals(&state, signals);
        show_life(&state);
        if (is_over(&state, step_s)) break;
    }
    if (!result->cause) result->cause = find_death(&state);
    if (!result->cause) result->cause = "mpirun has ended early";
    /* A coordinator that thawed now would go on writing beside its successor. */
    pid_t coordinator = state.local_pids[COORDINATOR];
    if (coordinator && offspring_includes(coordinator)) kill(coordinator, SIGKILL);
    close(state.mpirun.input);
    close(state.mpirun.errors);
    offspring_end(request->hosts.count > 0 ? DAEMONS_LEAVING_S : 0);
    return true;
}

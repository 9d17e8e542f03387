#include "tune/attempt.h"

#include "base/clock.h"
#include "govern/child.h"
#include "govern/processes.h"
#include "govern/tap.h"
#include "progress/lines.h"
#include "tune/host.h"

#include <string.h>
#include <sys/wait.h>

static const double SETTING_ACTS_S = 0.5; /* the slowest published reaction */
static const double SETTING_LIMIT_S = 30; /* a fragile cap comes down slowly */
static const double KILL_AFTER_S = 2, UNKILLABLE_AFTER_S = 30, READINGS_LIMIT_S = 5;
static const double FIRST_LOOK_S = 0.25, LONGEST_LOOK_S = 8;

typedef struct {
    workbench *bench;
    const attempt_request *request;
    attempt_result *result;
    throughput_reader throughput;
    line_splitter lines; /* for the last one */
    output_tap *tap;
    pid_t child, tether;
    siginfo_t end; /* its si_pid is 0 until the program has ended */
    double find_at_s, look_at_s, look_wait_s;
    running_mean cpu_mhz;
} attempt;

static void tick(attempt *run) {
    workbench_tick(run->bench, run->tap ? tap_fd(run->tap) : -1);
    run->request->on_tick(run->request->context);
}

static bool wait_until(attempt *run, double until_s) {
    while (clock_now_s() < until_s && !workbench_is_interrupted(run->bench)) tick(run);
    return !workbench_is_interrupted(run->bench);
}

static bool is_refused(const workbench *bench, gpu_limits setting) {
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        if (is_known(limit_of(setting, kind)) && workbench_refusal(bench, kind)) return true;
    return false;
}

static attempt_outcome apply_setting(attempt *run, part_error *error) {
    workbench *bench = run->bench;
    gpu_limits setting = run->request->setting;
    workbench_hold(bench, setting);
    for (double limit_s = clock_now_s() + SETTING_LIMIT_S; !workbench_has_set(bench, setting); tick(run)) {
        if (workbench_is_interrupted(bench)) return ATTEMPT_INTERRUPTED;
        if (is_refused(bench, setting)) return ATTEMPT_REFUSED;
        if (clock_now_s() < limit_s) continue;
        error_set(
            error, ERROR_TIMED_OUT, "%s has not taken %s in %g s%s",
            bench->roster.tenancy ? "partd" : "the driver", limits_describe(setting).text, SETTING_LIMIT_S,
            bench->roster.tenancy ? "; its config may have a new floor, or the driver may be stuck" : "");
        return ATTEMPT_FAILED;
    }
    return wait_until(run, clock_now_s() + SETTING_ACTS_S) ? ATTEMPT_DONE : ATTEMPT_INTERRUPTED;
}

static void read_output(attempt *run) {
    for (output_chunk chunk; tap_read(run->tap, &chunk);) {
        throughput_feed(&run->throughput, &chunk, chunk.time_s);
        lines_feed(&run->lines, &chunk);
        if (run->request->log) fwrite(chunk.bytes, 1, chunk.size, run->request->log);
    }
    throughput_feed(&run->throughput, NULL, clock_now_s());
}

static void look_for_cards(attempt *run, double now_s) {
    gpu_roster *roster = &run->bench->roster;
    if (roster->settled || roster->closed || now_s < run->find_at_s) return;
    run->find_at_s = now_s + FIRST_LOOK_S;
    roster_adopt_used(roster, run->child);
}

/* It is slow on large machines, so it is read ever less often. */
static void look_at_cpu(attempt *run, double now_s) {
    if (now_s < run->look_at_s) return;
    run->look_wait_s = clamp(2 * run->look_wait_s, FIRST_LOOK_S, LONGEST_LOOK_S);
    run->look_at_s = now_s + run->look_wait_s;
    mean_add(&run->cpu_mhz, host_cpu_mhz(), run->look_wait_s);
}

/* The program is left a zombie, so that its number cannot pass to a stranger before its session is killed. */
static bool has_ended(attempt *run) {
    if (run->end.si_pid == 0) waitid(P_PID, (id_t)run->child, &run->end, WEXITED | WNOHANG | WNOWAIT);
    return run->end.si_pid != 0;
}

/* False if the program is still running. */
static bool follow(attempt *run) {
    attempt_result *result = run->result;
    for (;;) {
        tick(run);
        bool ended = has_ended(run);
        double now_s = result->run.to_s = clock_now_s();
        if (!workbench_has_set(run->bench, run->request->setting) ||
            workbench_was_reset(run->bench, result->run.from_s))
            result->unset_until_s = now_s;
        read_output(run);
        if (ended || workbench_is_interrupted(run->bench) || span_s(result->run) > run->request->timeout_s)
            return ended;
        look_for_cards(run, now_s);
        look_at_cpu(run, now_s);
    }
}

static bool await_end(attempt *run, int signal_number, double seconds) {
    process_signal_session(run->child, signal_number);
    for (double until_s = clock_now_s() + seconds; !has_ended(run) && clock_now_s() < until_s;
         read_output(run))
        tick(run);
    return has_ended(run);
}

/* What a run leaves behind would share the card with the next. */
static bool clear_away(attempt *run, part_error *error) {
    if (!has_ended(run)) workbench_release(run->bench);
    if (!has_ended(run)) await_end(run, SIGTERM, KILL_AFTER_S);
    bool killed = await_end(run, SIGKILL, UNKILLABLE_AFTER_S);
    child_untether(run->tether);
    if (!killed)
        return FAIL(error, ERROR_LOST,
                    "the program (process %d) cannot be killed; it may be stuck in the driver",
                    (int)run->child);
    waitpid(run->child, NULL, 0);
    tap_drain(run->tap);
    read_output(run);
    lines_flush(&run->lines, INFINITY);
    return true;
}

static void judge(attempt *run, bool ended) {
    attempt_result *result = run->result;
    int status = run->end.si_status;
    if (ended && run->end.si_code == CLD_EXITED && status == 0) {
        if (!throughput_finish(&run->throughput, result->run, &result->throughput, &result->cause))
            result->status = TRIAL_NO_METRIC;
        return;
    }
    result->status = ended ? TRIAL_CRASHED : TRIAL_TIMED_OUT;
    if (!ended)
        error_set(&result->cause, ERROR_TIMED_OUT, "the program was still running after %.3g s",
                  run->request->timeout_s);
    else if (run->end.si_code == CLD_EXITED)
        error_set(&result->cause, ERROR_INVALID, "the program exited with status %d", status);
    else
        error_set(&result->cause, ERROR_INVALID, "the program was ended by a signal: %s", strsignal(status));
    lines_append_last(&run->lines, &result->cause);
}

static bool await_readings(attempt *run) {
    double end_s = run->result->run.to_s;
    while (!workbench_has_logged_after(run->bench, end_s) && clock_now_s() < end_s + READINGS_LIMIT_S &&
           !workbench_is_interrupted(run->bench))
        tick(run);
    return !workbench_is_interrupted(run->bench);
}

static attempt_outcome run_program(attempt *run, part_error *error) {
    workbench *bench = run->bench;
    attempt_result *result = run->result;
    child_request request = {.words = bench->config->program,
                             .user = bench->config->user,
                             .mask = &bench->program_mask,
                             .output_fds = tap_program_fds(run->tap),
                             .unattended = true};
    cpu_ticks ticks = host_cpu_ticks();
    result->started_s = clock_read_s(CLOCK_REALTIME);
    result->run.from_s = clock_now_s();
    run->look_at_s = result->run.from_s + FIRST_LOOK_S;
    int exit_status;
    run->child = child_start(&request, &exit_status, error);
    tap_program_started(run->tap);
    if (run->child < 0) return ATTEMPT_FAILED;
    run->tether = child_tether(run->child);
    bool ended = follow(run);
    result->cpu_load = host_cpu_load(ticks, host_cpu_ticks());
    result->cpu_mhz = mean_value(&run->cpu_mhz);
    if (!clear_away(run, error)) return ATTEMPT_FAILED;
    judge(run, ended);
    tap_close(run->tap);
    run->tap = NULL;
    return await_readings(run) ? ATTEMPT_DONE : ATTEMPT_INTERRUPTED;
}

static bool skip_line(void *context, const output_line *line) {
    (void)context, (void)line;
    return true;
}

attempt_outcome attempt_run(workbench *bench, const attempt_request *request, attempt_result *result,
                            part_error *error) {
    *result = (attempt_result){.throughput.rate = UNKNOWN, .unset_until_s = -INFINITY, .started_s = UNKNOWN};
    attempt run = {.bench = bench, .request = request, .result = result, .lines.taker.take = skip_line};
    attempt_outcome outcome = apply_setting(&run, error);
    if (outcome != ATTEMPT_DONE) return outcome;
    const invoking_user *user = bench->config->user;
    if (throughput_open(&run.throughput, request->source, user, error))
        run.tap = tap_open(TAP_KEEP, user, error);
    outcome = run.tap ? run_program(&run, error) : ATTEMPT_FAILED;
    tap_close(run.tap);
    throughput_close(&run.throughput);
    return outcome;
}

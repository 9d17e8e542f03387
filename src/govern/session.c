#include "govern/session.h"

#include "base/clock.h"
#include "govern/child.h"
#include "govern/custody.h"
#include "govern/guardian.h"
#include "govern/power_source.h"
#include "govern/signals.h"
#include "govern/target.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

static const double TICK_AFTER_SAMPLE_S = 0.008; /* long enough for the stations to have read their cards */
static const double LINGERING_S = 2;
static const run_target *const TARGETS[] = {[RUN_FRAMES] = &FRAME_TARGET,
                                            [RUN_BATCH] = &BATCH_TARGET,
                                            [RUN_PROFILE] = &PROFILE_TARGET,
                                            [RUN_RECORD] = &RECORD_TARGET};

typedef struct {
    run_context run;
    const run_target *target;
    void *state; /* the target's */
    trace_writer trace;
    hook_set hooks;
    int guardian;
    bool turned_away, explained;
} run_session;

static void forget_client(run_session *session) {
    session->target->forget_client(session->state);
    link_drop_client(&session->run.link);
}

static void govern(run_session *session, double now_s) {
    if (session->run.config->power) power_watch_follow(session->run.config->power, now_s);
    roster_adopt_settled(&session->run.roster);
    roster_collect(&session->run.roster, now_s);
    session->target->govern(session->state, job_wants_hands_off(&session->run.job, now_s), now_s);
    if (session->run.roster.tenancy)
        roster_report(&session->run.roster, session->target->report(session->state), now_s);
}

static void record(run_session *session, double now_s) {
    gpu_roster *roster = &session->run.roster;
    for (roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        if (!entry->adopted) continue;
        trace_row row = take_trace_row(entry, now_s - roster->epoch_s);
        mean_add(&entry->monitor.utilization, row.utilization, 1);
        session->target->record(session->state, entry, &row);
        part_error cause;
        if (session->trace.file && !trace_write(&session->trace, &row, &cause))
            notify(&session->run.config->notes, "%s; the trace ends here", cause.message);
    }
}

static void hear_guardian(run_session *session) {
    part_error cause;
    if (custody_hear_guardian(&session->run.roster, &session->guardian, &cause) != GUARDIAN_LOST) return;
    session->run.job.hands_off_until_s = INFINITY;
    notify(&session->run.config->notes, "%s; %s from here on", cause.message,
           session->run.config->kind == RUN_FRAMES ? "only pacing" : "only watching");
}

static void hear_client(run_session *session, double now_s) {
    channel_plan first_plan = {0};
    if (session->target->first_plan) first_plan = session->target->first_plan(session->run.config);
    if (link_serve(&session->run.link, &first_plan, now_s)) return;
    govern(session, now_s);
    forget_client(session);
}

static void admit_client(run_session *session, link_caller caller, double now_s) {
    client_link *link = &session->run.link;
    if (caller.socket < 0) return;
    if (link->client.socket >= 0) govern(session, now_s); /* for its latest frames */
    if (link_has_room(link, caller, now_s)) {
        if (link->client.socket >= 0) forget_client(session);
        link_seat(link, caller, now_s);
        return;
    }
    close(caller.socket);
    if (caller.is_hook || session->turned_away) return; /* a hook calls again by itself */
    session->turned_away = true;
    notify(&session->run.config->notes,
           "a second process called part_connect; it runs ungoverned, as PART follows one at a time");
}

static void explain_hands_off(run_session *session, double now_s) {
    double asked_s = session->run.job.asked_to_end_s;
    if (!session->run.config->apply || session->explained || asked_s == 0 || now_s < asked_s + LINGERING_S)
        return;
    session->explained = true;
    notify(&session->run.config->notes,
           "the program outlived a signal to end; the cards stay at their owner's settings");
}

static void run_loop(run_session *session) {
    double tick_s = session->run.roster.epoch_s + TICK_AFTER_SAMPLE_S;
    while (!session->run.job.ended) {
        enum { SIGNALS, GUARDIAN, CLIENT, LISTENER, HOOKS, GREETING, OUTPUT };
        struct pollfd events[] = {[SIGNALS] = {session->run.job.signals, POLLIN, 0},
                                  [GUARDIAN] = {session->guardian, POLLIN, 0},
                                  [CLIENT] = {session->run.link.client.socket, POLLIN, 0},
                                  [LISTENER] = {session->run.link.listener, POLLIN, 0},
                                  [HOOKS] = {session->run.link.hook_listener, POLLIN, 0},
                                  [GREETING] = {session->run.link.ungreeted, POLLIN, 0},
                                  [OUTPUT] = {session->run.tap ? tap_fd(session->run.tap) : -1, POLLIN, 0}};
        struct timespec timeout = clock_timespec(fmax(0, tick_s - clock_now_s()));
        ppoll(events, COUNT_OF(events), &timeout, NULL);
        if (events[SIGNALS].revents) job_handle_signals(&session->run.job, &session->run.roster);
        if (events[GUARDIAN].revents) hear_guardian(session);
        double now_s = clock_now_s();
        if (events[CLIENT].revents) hear_client(session, now_s);
        if (events[LISTENER].revents) admit_client(session, link_answer(&session->run.link), now_s);
        if (events[GREETING].revents) admit_client(session, link_hear_greeting(&session->run.link), now_s);
        if (events[HOOKS].revents) link_answer_hook(&session->run.link);
        govern(session, now_s);
        if (now_s < tick_s) continue;
        record(session, now_s);
        explain_hands_off(session, now_s);
        tick_s += METER_PERIOD_S * (floor((now_s - tick_s) / METER_PERIOD_S) + 1);
    }
}

static bool wants_hooks(const run_config *config) {
    return (config->kind == RUN_FRAMES || config->kind == RUN_RECORD) && !config->no_hooks;
}

static bool prepare(run_session *session, part_error *error) {
    const run_config *config = session->run.config;
    if (!child_check_exists(config->program[0], config->user, error)) {
        session->run.job.exit_status = EXIT_NOT_FOUND;
        return false;
    }
    /* The channel's name is unique to the run, so it also marks the run's entries in the journal. */
    return link_open(&session->run.link, config->user->uid, error) &&
           (!wants_hooks(config) || link_admit_hooks(&session->run.link, error)) &&
           roster_open(&session->run.roster, config, session->run.link.name, error) &&
           session->target->open(session->state, &session->run, error) &&
           custody_begin(&session->run.roster, &session->guardian, error);
}

static bool launch(run_session *session, const sigset_t *mask, part_error *error) {
    const run_config *config = session->run.config;
    output_tap *tap = session->run.tap;
    if (wants_hooks(config)) hooks_find(&session->hooks, config->user);
    roster_mark_start(&session->run.roster);
    child_request request = {.words = config->program,
                             .user = config->user,
                             .mask = mask,
                             .channel = session->run.link.name,
                             .hooks = &session->hooks,
                             .output_fds = tap ? tap_program_fds(tap) : NULL};
    session->run.job.child = child_start(&request, &session->run.job.exit_status, error);
    if (tap) tap_program_started(tap);
    if (session->run.job.child < 0) return false;
    /* Only now, so that a program that cannot start does not cost the user an earlier trace. */
    part_error cause;
    privilege_begin_user_files(config->user);
    if (config->trace_path && !trace_open(&session->trace, config->trace_path, &cause))
        notify(&config->notes, "%s; there will be no trace", cause.message);
    privilege_end_user_files(config->user);
    return true;
}

/* The cards go back first, since whoever reads the program's output may be slow. */
static void finish(run_session *session) {
    run_context *run = &session->run;
    double now_s = clock_now_s();
    run->summary->duration_s = now_s - run->roster.epoch_s;
    run->summary->restored = roster_stop(&run->roster);
    forget_client(session);
    record(session, now_s);
    part_error cause;
    if (!trace_close(&session->trace, &cause)) notify(&run->config->notes, "%s", cause.message);
    if (run->tap) tap_drain(run->tap);
    if (run->tap) tap_check_delivered(run->tap, &run->summary->lost_output);
    summarize_cards(&run->roster, run->summary);
    session->target->summarize(session->state);
    if (wants_hooks(run->config) && run->summary->frames == 0)
        hooks_explain_absence(&session->hooks, &run->config->notes);
}

static bool conduct(run_session *session, part_error *error) {
    run_context *run = &session->run;
    session->guardian = -1;
    run->link = LINK_CLOSED;
    run->job.exit_status = EXIT_PART_FAILED;
    sigset_t mask;
    run->job.signals = signals_open(&mask, error);
    bool started = run->job.signals >= 0 && prepare(session, error) &&
                   job_check_not_interrupted(&run->job, error) && launch(session, &mask, error);
    if (started) {
        run_loop(session);
        finish(session);
    }
    run->summary->exit_status = run->job.exit_status;
    run->summary->end_signal = run->job.end_signal;
    run->summary->interrupted = run->job.interrupted;
    if (session->target->close) session->target->close(session->state);
    tap_close(run->tap);
    link_close(&run->link);
    roster_close(&run->roster);
    guardian_dismiss(session->guardian, run->summary->restored);
    if (run->job.signals >= 0) close(run->job.signals);
    return started;
}

bool session_run(const run_config *config, run_summary *summary, part_error *error) {
    summary_init(summary);
    run_session *session = calloc(1, sizeof *session);
    if (!session) return FAIL_MEMORY(error);
    session->run.config = config;
    session->run.summary = summary;
    session->target = TARGETS[config->kind];
    session->state = calloc(1, session->target->state_bytes);
    bool started = session->state ? conduct(session, error) : FAIL_MEMORY(error);
    free(session->state);
    free(session);
    return started;
}

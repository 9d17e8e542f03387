#include "govern/session.h"

#include "base/clock.h"
#include "govern/child.h"
#include "govern/crew.h"
#include "govern/guardian.h"
#include "govern/job.h"
#include "govern/signals.h"
#include "gpu/restore.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

static const double TICK_AFTER_SAMPLE_S = 0.008; /* long enough for the stations to have read their cards */
static const double LINGERING_S = 2;
static const double FIRST_LOOK_S = 0.25, LONGEST_LOOK_S = 8;

typedef struct {
    const run_config *config;
    run_summary *summary;
    gpu_roster roster;
    client_link link;
    frame_crew crew;
    run_monitor monitor;
    trace_writer trace;
    child_job job;
    int guardian;
    bool turned_away, explained, fell_back;
    double look_at_s, look_wait_s;
    double saved_j;
} run_session;

static void forget_client(run_session *session) {
    if (session->crew.control) {
        controller_status status = controller_report(session->crew.control);
        session->saved_j += status.saved_j;
        for (int cause = 0; cause < TARGET_STATES; cause++)
            session->summary->missed_s[cause] += status.missed_s[cause];
    }
    crew_end(&session->crew);
    link_drop_client(&session->link);
}

/* For a program that names no GPU. Listing processes is slow on some drivers, so it is done ever less often.
 */
static void look_for_cards(run_session *session, bool first_frame, double now_s) {
    if (session->roster.settled || session->crew.slot_count > 0 || session->job.ended) return;
    if (first_frame) session->look_wait_s = 0;
    if (!first_frame && now_s < session->look_at_s) return;
    if (session->look_at_s > 0 || first_frame) roster_adopt_used(&session->roster, session->job.child);
    session->look_wait_s = clamp(2 * session->look_wait_s, FIRST_LOOK_S, LONGEST_LOOK_S);
    bool found = roster_adopted_count(&session->roster) > 0 && session->monitor.frames > 0;
    session->look_at_s =
        found && session->look_wait_s == LONGEST_LOOK_S ? INFINITY : now_s + session->look_wait_s;
}

static void read_frames(run_session *session, double now_s) {
    frame_crew *crew = &session->crew;
    channel_frame frame;
    /* A frame's names are in place before the frame is, so the frame is read first. */
    bool more = link_next_frame(&session->link, &frame, &session->monitor.frames);
    bool frames_seen = more || controller_report(crew->control).frames > 0;
    char name[CHANNEL_NAME_BYTES];
    if (more && crew->seat_count == 0 && !link_read_name(&session->link, 0, name))
        look_for_cards(session, true, now_s);
    crew_recruit(crew, &session->link, frames_seen, now_s);
    for (int count = 1; more; count++) {
        crew_observe_frame(crew, &frame, &session->monitor);
        more = count < CHANNEL_FRAMES && link_next_frame(&session->link, &frame, &session->monitor.frames);
    }
}

static void report_target(run_session *session) {
    double best_fps = controller_report(session->crew.control).best_fps;
    if (is_known(best_fps) && !is_known(session->summary->best_fps))
        notify(&session->config->notes, "%g fps is out of reach for now; the best so far is %.1f fps",
               session->config->fps, best_fps);
    session->summary->best_fps = fmax(session->summary->best_fps, best_fps);
}

static void report_fallback(run_session *session) {
    if (session->fell_back || !controller_report(session->crew.control).learned_failed) return;
    session->fell_back = true;
    notify(&session->config->notes,
           "a learned network gave a result that is not a number; the plain controller takes over");
}

static void govern(run_session *session, double now_s) {
    gpu_roster *roster = &session->roster;
    roster_adopt_settled(roster);
    roster_collect(roster, now_s);
    if (session->crew.control) {
        crew_observe_cards(&session->crew);
        read_frames(session, now_s);
        bool hands_off = job_wants_hands_off(&session->job, now_s);
        channel_plan plan = crew_decide(&session->crew, hands_off, now_s);
        link_publish(&session->link, &plan, now_s);
        report_target(session);
        report_fallback(session);
    }
    look_for_cards(session, false, now_s);
}

static void record(run_session *session, double now_s) {
    gpu_roster *roster = &session->roster;
    for (roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        if (!entry->adopted) continue;
        trace_row row = take_trace_row(entry, now_s - roster->epoch_s);
        mean_add(&entry->monitor.utilization, row.utilization, 1);
        double setting =
            session->config->apply ? binding_applied(&entry->news.applied) : entry->monitor.wanted;
        if (row.frames > 0) mean_add(&entry->monitor.setting, setting, 1);
        part_error cause;
        if (session->trace.file && !trace_write(&session->trace, &row, &cause))
            notify(&session->config->notes, "%s; the trace ends here", cause.message);
    }
}

static void hear_guardian(run_session *session) {
    char byte;
    if (read(session->guardian, &byte, 1) == 1) {
        for (int i = 0; i < session->roster.count; i++) station_doubt(session->roster.entries[i].station);
        return;
    }
    close(session->guardian);
    part_error cause;
    session->guardian = guardian_start(session->config->state, session->link.name, &cause);
    if (session->guardian >= 0) return;
    session->job.hands_off_until_s = INFINITY;
    notify(&session->config->notes, "%s; only pacing from here on", cause.message);
}

static void hear_client(run_session *session, double now_s) {
    const run_config *config = session->config;
    channel_plan first_plan = {.period_s = config->policy == POLICY_STATIC ? 0 : 1 / config->fps};
    bool present = link_serve(&session->link, &first_plan, now_s);
    if (session->link.memory && !session->crew.control)
        present &= crew_begin(&session->crew, &session->roster, NULL);
    if (present) return;
    govern(session, now_s);
    forget_client(session);
}

static void admit_client(run_session *session) {
    if (link_accept(&session->link) || session->turned_away) return;
    session->turned_away = true;
    notify(&session->config->notes,
           "a second process called part_connect; it runs ungoverned, as PART follows one at a time");
}

static void explain_hands_off(run_session *session, double now_s) {
    double asked_s = session->job.asked_to_end_s;
    if (!session->config->apply || session->explained || asked_s == 0 || now_s < asked_s + LINGERING_S)
        return;
    session->explained = true;
    notify(&session->config->notes,
           "the program outlived a signal to end; the cards stay at their owner's settings");
}

static void run_loop(run_session *session) {
    double tick_s = session->roster.epoch_s + TICK_AFTER_SAMPLE_S;
    while (!session->job.ended) {
        enum { SIGNALS, GUARDIAN, CLIENT, LISTENER };
        struct pollfd events[] = {[SIGNALS] = {session->job.signals, POLLIN, 0},
                                  [GUARDIAN] = {session->guardian, POLLIN, 0},
                                  [CLIENT] = {session->link.client, POLLIN, 0},
                                  [LISTENER] = {session->link.listener, POLLIN, 0}};
        struct timespec timeout = clock_timespec(fmax(0, tick_s - clock_now_s()));
        ppoll(events, COUNT_OF(events), &timeout, NULL);
        if (events[SIGNALS].revents) job_handle_signals(&session->job, &session->roster);
        if (events[GUARDIAN].revents) hear_guardian(session);
        double now_s = clock_now_s();
        if (events[CLIENT].revents) hear_client(session, now_s);
        if (events[LISTENER].revents) admit_client(session);
        govern(session, now_s);
        if (now_s < tick_s) continue;
        record(session, now_s);
        explain_hands_off(session, now_s);
        tick_s += METER_PERIOD_S * (floor((now_s - tick_s) / METER_PERIOD_S) + 1);
    }
}

/* Repairs what an earlier run left on any card. An entry that cannot be read could be any card's. */
static bool repair(const run_config *config, part_error *error) {
    part_error cause;
    restore_tally tally = restore_all(config->state, &(restore_scope){0}, &config->notes, &cause);
    if (tally.unreadable) return FAIL(error, cause.kind, "%s", cause.message);
    if (tally.failed) notify(&config->notes, "%s", cause.message);
    return true;
}

static bool prepare(run_session *session, part_error *error) {
    const run_config *config = session->config;
    if (!child_check_exists(config->program[0], config->user, error)) {
        session->job.exit_status = EXIT_NOT_FOUND;
        return false;
    }
    /* The channel's name is unique to the run, so it also marks the run's entries in the journal. */
    if (!link_open(&session->link, config->user->uid, error) ||
        !roster_open(&session->roster, config, session->link.name, error))
        return false;
    if (!config->apply) {
        restore_remind(config->state, &config->notes);
        return true;
    }
    if (!repair(config, error)) return false;
    session->guardian = guardian_start(config->state, session->link.name, error);
    return session->guardian >= 0 && roster_claim(&session->roster, error);
}

static bool launch(run_session *session, const sigset_t *mask, part_error *error) {
    const run_config *config = session->config;
    roster_mark_start(&session->roster);
    child_request request = {
        .words = config->program, .user = config->user, .mask = mask, .channel = session->link.name};
    session->job.child = child_start(&request, &session->job.exit_status, error);
    if (session->job.child < 0) return false;
    /* Only now, so that a program that cannot start does not cost the user an earlier trace. */
    part_error cause;
    privilege_begin_user_files(config->user);
    if (config->trace_path && !trace_open(&session->trace, config->trace_path, &cause))
        notify(&config->notes, "%s; there will be no trace", cause.message);
    privilege_end_user_files(config->user);
    return true;
}

static void finish(run_session *session) {
    run_summary *summary = session->summary;
    double now_s = clock_now_s();
    summary->duration_s = now_s - session->roster.epoch_s;
    summary->restored = roster_stop(&session->roster);
    forget_client(session);
    record(session, now_s);
    part_error cause;
    if (!trace_close(&session->trace, &cause)) notify(&session->config->notes, "%s", cause.message);
    summarize_cards(&session->roster, summary);
    summary->frames = session->monitor.frames;
    summary->late_frames = session->monitor.late_frames;
    summary->fps = monitor_fps(&session->monitor);
    summary->paused_s = session->monitor.paused_s;
    double limiter_j = summary->energy_j + (session->config->apply ? session->saved_j : 0);
    summary->estimated_saving =
        summary->frames > 0 && summary->energy_complete ? session->saved_j / limiter_j : UNKNOWN;
}

bool session_run(const run_config *config, run_summary *summary, part_error *error) {
    *summary = (run_summary){.exit_status = EXIT_PART_FAILED, .best_fps = UNKNOWN, .restored = true};
    run_session *session = calloc(1, sizeof *session);
    if (!session) return FAIL_MEMORY(error);
    session->config = config;
    session->summary = summary;
    session->guardian = session->link.client = session->link.listener = -1;
    session->job.exit_status = EXIT_PART_FAILED;
    sigset_t mask;
    session->job.signals = signals_open(&mask, error);
    bool started = session->job.signals >= 0 && prepare(session, error) &&
                   job_check_not_interrupted(&session->job, error) && launch(session, &mask, error);
    if (started) {
        run_loop(session);
        finish(session);
    }
    summary->exit_status = session->job.exit_status;
    summary->end_signal = session->job.end_signal;
    summary->interrupted = session->job.interrupted;
    link_close(&session->link);
    roster_close(&session->roster);
    guardian_dismiss(session->guardian, summary->restored);
    if (session->job.signals >= 0) close(session->job.signals);
    free(session);
    return started;
}

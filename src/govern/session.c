#include "govern/session.h"

#include "base/clock.h"
#include "govern/child.h"
#include "govern/crew.h"
#include "govern/guardian.h"
#include "govern/signals.h"
#include "gpu/restore.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const double TICK_AFTER_SAMPLE_S = 0.008; /* long enough for the stations to have read their cards */
static const double RELEASE_WAIT_S = 0.8, AFTER_USER_SIGNAL_S = 5, LINGERING_S = 2;
static const double FIRST_LOOK_S = 0.25, LONGEST_LOOK_S = 8;

typedef struct {
    const run_config *config;
    run_summary *summary;
    gpu_roster roster;
    client_link link;
    frame_crew crew;
    run_monitor monitor;
    trace_writer trace;
    int signals, guardian;
    pid_t child;
    bool child_stopped, child_ended, turned_away;
    double hands_off_until_s, look_at_s, look_wait_s;
    double saved_j, explain_at_s;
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
    if (session->roster.settled || session->crew.slot_count > 0 || session->child_ended) return;
    if (first_frame) session->look_wait_s = 0;
    if (!first_frame && now_s < session->look_at_s) return;
    if (session->look_at_s > 0 || first_frame) roster_adopt_used(&session->roster, session->child);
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

static void govern(run_session *session, double now_s) {
    gpu_roster *roster = &session->roster;
    roster_adopt_settled(roster);
    roster_collect(roster, now_s);
    if (session->crew.control) {
        crew_observe_cards(&session->crew);
        read_frames(session, now_s);
        bool hands_off = session->child_stopped || session->child_ended || now_s < session->hands_off_until_s;
        channel_plan plan = crew_decide(&session->crew, hands_off, now_s);
        link_publish(&session->link, &plan, now_s);
        report_target(session);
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

/* Gives the cards back, stops, and returns when the job is continued. */
static void suspend(run_session *session, int signal_number) {
    gpu_roster *roster = &session->roster;
    double deadline_s = clock_now_s() + RELEASE_WAIT_S;
    for (int i = 0; i < roster->count; i++) station_want(roster->entries[i].station, KNOB_NONE, UNKNOWN);
    for (int i = 0; i < roster->count; i++) station_await_release(roster->entries[i].station, deadline_s);
    signals_take(signal_number);
}

static void reap(run_session *session) {
    int status;
    while (!session->child_ended && waitpid(session->child, &status, WNOHANG | WUNTRACED | WCONTINUED) > 0) {
        session->child_stopped = WIFSTOPPED(status);
        session->child_ended = WIFEXITED(status) || WIFSIGNALED(status);
        if (WIFSIGNALED(status)) session->summary->end_signal = WTERMSIG(status);
        if (session->child_ended)
            session->summary->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        if (session->child_stopped && signals_shell_awaits_stop(WSTOPSIG(status)))
            suspend(session, WSTOPSIG(status));
    }
}

static void handle_signals(run_session *session) {
    for (signal_event event; signals_next(session->signals, &event);) {
        if (event.meaning == SIGNAL_CHILD) {
            reap(session);
            continue;
        }
        if (!event.from_terminal && !session->child_ended) kill(session->child, event.number);
        session->summary->interrupted |= event.number == SIGINT && event.from_terminal;
        if (event.meaning == SIGNAL_END && isfinite(session->hands_off_until_s)) {
            session->hands_off_until_s = INFINITY;
            session->explain_at_s = clock_now_s() + LINGERING_S;
        }
        /* Programs take these as commands, so governing resumes if the program carries on. */
        if (event.meaning == SIGNAL_USER)
            session->hands_off_until_s =
                fmax(session->hands_off_until_s, clock_now_s() + AFTER_USER_SIGNAL_S);
        /* From a terminal, a stop is the program's to take or ignore; PART follows it if it stops. */
        if (event.meaning == SIGNAL_STOP && !event.from_terminal) suspend(session, SIGSTOP);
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
    session->hands_off_until_s = INFINITY;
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

static void run_loop(run_session *session) {
    double tick_s = session->roster.epoch_s + TICK_AFTER_SAMPLE_S;
    while (!session->child_ended) {
        enum { SIGNALS, GUARDIAN, CLIENT, LISTENER };
        struct pollfd events[] = {[SIGNALS] = {session->signals, POLLIN, 0},
                                  [GUARDIAN] = {session->guardian, POLLIN, 0},
                                  [CLIENT] = {session->link.client, POLLIN, 0},
                                  [LISTENER] = {session->link.listener, POLLIN, 0}};
        struct timespec timeout = clock_timespec(fmax(0, tick_s - clock_now_s()));
        ppoll(events, COUNT_OF(events), &timeout, NULL);
        if (events[SIGNALS].revents) handle_signals(session);
        if (events[GUARDIAN].revents) hear_guardian(session);
        double now_s = clock_now_s();
        if (events[CLIENT].revents) hear_client(session, now_s);
        if (events[LISTENER].revents) admit_client(session);
        govern(session, now_s);
        if (now_s < tick_s) continue;
        record(session, now_s);
        if (session->config->apply && session->explain_at_s > 0 && now_s > session->explain_at_s) {
            notify(&session->config->notes,
                   "the program outlived a signal to end; the cards stay at their owner's settings");
            session->explain_at_s = 0;
        }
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
        session->summary->exit_status = EXIT_NOT_FOUND;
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
    session->child = child_start(config->program, config->user, mask, session->link.name,
                                 &session->summary->exit_status, error);
    if (session->child < 0) return false;
    /* Only now, so that a program that cannot start does not cost the user an earlier trace. */
    part_error cause;
    privilege_begin_user_files(config->user);
    if (config->trace_path && !trace_open(&session->trace, config->trace_path, &cause))
        notify(&config->notes, "%s; there will be no trace", cause.message);
    privilege_end_user_files(config->user);
    return true;
}

/* A Ctrl-C during the checks must not be followed by the program's start. */
static bool check_not_interrupted(run_session *session, part_error *error) {
    for (signal_event event; signals_next(session->signals, &event);) {
        if (event.meaning == SIGNAL_STOP) signals_take(event.from_terminal ? event.number : SIGSTOP);
        if (event.meaning != SIGNAL_END) continue;
        session->summary->exit_status = 128 + event.number;
        return FAIL(error, ERROR_SYSTEM, "interrupted before the program started");
    }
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
    sigset_t mask;
    session->signals = signals_open(&mask, error);
    bool started = session->signals >= 0 && prepare(session, error) &&
                   check_not_interrupted(session, error) && launch(session, &mask, error);
    if (started) {
        run_loop(session);
        finish(session);
    }
    link_close(&session->link);
    roster_close(&session->roster);
    guardian_dismiss(session->guardian, summary->restored);
    if (session->signals >= 0) close(session->signals);
    free(session);
    return started;
}

/* `part run --fps`: a frame rate. */
#include "base/clock.h"
#include "control/recess.h"
#include "govern/crew_cluster.h"
#include "govern/crew_limits.h"
#include "govern/target.h"

static const double LONGEST_LOOK_S = 8;

typedef struct {
    run_context *run;
    frame_crew crew;
    run_monitor monitor;
    bool fell_back, done_looking;
    double saved_j;
    /* With --measure. */
    alternation measurement;
    int earlier_setups;
    bool in_recess;
    controller_recess recess;
    channel_plan limiter_plan;
} frame_target;

static bool open_target(void *state, run_context *run, part_error *error) {
    (void)error;
    frame_target *target = state;
    target->run = run;
    alternation_init(&target->measurement, run->config->fps, (uint64_t)(1e9 * clock_now_s()));
    return true;
}

static channel_plan first_plan(const run_config *config) {
    return (channel_plan){.period_s = config->policy == POLICY_STATIC ? 0 : 1 / config->fps};
}

/* A look can cost a frame, so it ends once frames have been coming from known cards for a while. */
static void look_for_cards(frame_target *target, bool first_frame, double now_s) {
    run_context *run = target->run;
    double due_s = run->look_at_s;
    if (target->crew.slot_count > 0 || (target->done_looking && !first_frame)) return;
    target_look_for_cards(run, first_frame, LONGEST_LOOK_S, now_s);
    target->done_looking = run->look_at_s != due_s && run->look_wait_s == LONGEST_LOOK_S &&
                           roster_adopted_count(&run->roster) > 0 && target->monitor.frames > 0;
}

static void read_frames(frame_target *target, double now_s) {
    frame_crew *crew = &target->crew;
    client_link *link = &target->run->link;
    channel_frame frame;
    /* A frame's names are in place before the frame is, so the frame is read first. */
    bool more = link_next_frame(link, &frame, &target->monitor.frames);
    bool frames_seen = more || controller_report(crew->control).frames > 0;
    char name[CHANNEL_NAME_BYTES];
    if (more && crew->seat_count == 0 && !link_read_name(link, 0, name)) look_for_cards(target, true, now_s);
    crew_recruit(crew, link, frames_seen, now_s);
    for (int count = 1; more; count++) {
        crew_observe_frame(crew, &frame, &target->monitor);
        more = count < CHANNEL_FRAMES && link_next_frame(link, &frame, &target->monitor.frames);
    }
}

static void report_news(frame_target *target) {
    const run_config *config = target->run->config;
    run_summary *summary = target->run->summary;
    controller_status status = crew_report(&target->crew);
    if (is_known(status.best_fps) && !is_known(summary->best_fps))
        notify(&config->notes, "%g fps is out of reach for now; the best so far is %.1f fps", config->fps,
               status.best_fps);
    summary->best_fps = fmax(summary->best_fps, status.best_fps);
    if (status.learned_failed && !target->fell_back)
        notify(&config->notes,
               "a learned network gave a result that is not a number; the plain controller takes over");
    target->fell_back |= status.learned_failed;
}

/* Each term only ever grows, so the sum changes whenever one does. */
static int setup_number(const frame_target *target) {
    const frame_crew *crew = &target->crew;
    int number = target->earlier_setups + crew->seat_count + crew->slot_count;
    for (const crew_seat *seat = crew->seats; seat < crew->seats + crew->seat_count; seat++)
        number += seat->dropped + (seat->entry && seat->entry->news.counter_fault);
    return number;
}

static run_reading read_run(const frame_target *target, bool hands_off, double now_s) {
    const frame_crew *crew = &target->crew;
    run_reading reading = {
        .time_s = now_s, .frames = target->monitor, .hands_off = hands_off, .setup = setup_number(target)};
    for (const crew_seat *seat = crew->seats; seat < crew->seats + crew->seat_count; seat++) {
        const roster_entry *entry = seat->entry;
        /* A card that has failed may still be drawing power, so it stays, as unknown. */
        if (!entry || (seat->dropped && !entry->news.lost)) continue;
        /* Neither side would be what it is called. */
        reading.overruled |=
            entry->news.company.imposed_by != IMPOSED_BY_NOTHING || entry->news.company.partd_gone;
        reading.cards[reading.card_count].energy_j =
            entry->news.lost || entry->silent ? UNKNOWN : entry->news.energy_j;
        reading.cards[reading.card_count++].read_s = entry->news.latest.time_s;
    }
    return reading;
}

static channel_plan decide(frame_target *target, bool hands_off, double now_s) {
    frame_crew *crew = &target->crew;
    if (target->run->config->measure && !target->run->job.ended) {
        run_reading reading = read_run(target, hands_off, now_s);
        alternation_step(&target->measurement, &reading);
    }
    bool was_in_recess = target->in_recess;
    target->in_recess = alternation_wants_limiter(&target->measurement);
    if (!target->in_recess && !hands_off) return crew_decide(crew, false, now_s);
    /* After a signal, --budget still needs decisions, so each begins a recess afresh. */
    if (!was_in_recess || hands_off) {
        target->limiter_plan = crew_decide(crew, true, now_s);
        target->recess = controller_begin_recess(crew->control, &crew->decision, now_s);
    }
    if (target->in_recess) {
        controller_keep_recess(crew->control, &target->recess, now_s);
        target->limiter_plan.period_s = 1 / target->run->config->fps; /* even if the policy does not pace */
    }
    return target->limiter_plan;
}

static void govern(void *state, bool hands_off, double now_s) {
    frame_target *target = state;
    run_context *run = target->run;
    if (run->link.memory && !target->crew.control && !crew_begin(&target->crew, &run->roster, NULL))
        link_drop_client(&run->link);
    if (target->crew.control) {
        crew_observe_cards(&target->crew);
        read_frames(target, now_s);
        crew_set_rate(&target->crew, &run->link);
        channel_plan plan = decide(target, hands_off, now_s);
        link_publish(&run->link, &plan, now_s);
        crew_tell_cluster(&target->crew, &run->link, now_s);
        report_news(target);
    }
    look_for_cards(target, false, now_s);
}

static void forget_client(void *state) {
    frame_target *target = state;
    if (!target->crew.control) return;
    controller_status status = crew_report(&target->crew);
    target->saved_j += status.saved_j;
    for (int cause = 0; cause < TARGET_STATES; cause++)
        target->run->summary->missed_s[cause] += status.missed_s[cause];
    for (int cause = 0; cause < HELD_CAUSES; cause++)
        target->run->summary->held_s[cause] += status.limits.held_s[cause];
    target->earlier_setups = setup_number(target) + 1;
    crew_end(&target->crew);
}

static void record(void *state, roster_entry *entry, trace_row *row) {
    const frame_target *target = state;
    double setting = target->run->config->apply
                         ? binding_applied(&entry->news.applied, entry->news.facts.ladder.knob)
                         : entry->monitor.wanted;
    if (row->frames > 0) mean_add(&entry->monitor.setting, setting, 1);
    if (target->run->config->measure)
        row->activity = target->crew.control ? alternation_activity(&target->measurement) : "waiting";
}

static job_report report(const void *state) {
    const frame_target *target = state;
    const run_config *config = target->run->config;
    job_report figures = report_unknown(JOB_FRAMES);
    figures.target_fps = config->fps;
    figures.frames = (double)target->monitor.frames;
    figures.late_frames = (double)target->monitor.late_frames;
    if (config->apply && !config->measure && roster_adopted_count(&target->run->roster) > 0)
        figures.saved_j =
            target->saved_j + (target->crew.control ? controller_report(target->crew.control).saved_j : 0);
    return figures;
}

static void summarize(void *state) {
    const frame_target *target = state;
    run_summary *summary = target->run->summary;
    summary->frames = target->monitor.frames;
    summary->late_frames = target->monitor.late_frames;
    summary->fps = monitor_fps(&target->monitor);
    summary->paused_s = target->monitor.paused_s;
    summary->measured = target->measurement.result;
    /* An estimate for a run that was governed half of the time would be taken for the governor's. */
    if (target->run->config->measure) return;
    double limiter_j = summary->energy_j + (target->run->config->apply ? target->saved_j : 0);
    if (summary->frames > 0 && summary->energy_complete)
        summary->estimated_saving = target->saved_j / limiter_j;
}

const run_target FRAME_TARGET = {.state_bytes = sizeof(frame_target),
                                 .open = open_target,
                                 .first_plan = first_plan,
                                 .govern = govern,
                                 .forget_client = forget_client,
                                 .record = record,
                                 .report = report,
                                 .summarize = summarize};

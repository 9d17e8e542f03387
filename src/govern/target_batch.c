/* `part run --slowdown`: the least energy for each unit of work. Without --apply there is no controller. */
#include "govern/work.h"
#include "govern/work_limits.h"

static const double EXPLAIN_AFTER_S = 10;
static const double BETWEEN_DECISIONS_S = 0.08; /* a little under a tick */
static const double GRANTED_WITHIN_S = 2;

typedef struct {
    roster_entry *entry;
    knob_kind knob;
    bool dropped;
    double granted_s; /* when the card was last no faster than the job asked */
} batch_seat;

typedef struct {
    run_context *run;
    work_follower work;
    batch_controller *control;
    batch_seat seats[CONTROL_MAX_CARDS];
    int seat_count;
    bool seated[GPU_LIST_MAX], explained;
    batch_decision decision;
    double decided_s;
    work_limits limits;
} batch_target;

static bool open_target(void *state, run_context *run, part_error *error) {
    batch_target *target = state;
    target->run = run;
    target->decision.slowdown = UNKNOWN;
    for (int seat = 0; seat < CONTROL_MAX_CARDS; seat++) target->decision.setting[seat] = UNKNOWN;
    if (run->config->apply) target->work.listener = target->control = batch_create(&run->config->batch);
    if (run->config->apply && !target->control) return FAIL_MEMORY(error);
    return work_open(&target->work, run, error);
}

static void seat_adopted(batch_target *target) {
    gpu_roster *roster = &target->run->roster;
    for (int i = 0; i < roster->count; i++) {
        roster_entry *entry = &roster->entries[i];
        if (!entry->adopted || target->seated[i]) continue;
        target->seated[i] = true;
        if (batch_add_card(target->control, &entry->news.facts) >= 0)
            target->seats[target->seat_count++] =
                (batch_seat){.entry = entry, .knob = entry->news.facts.ladder.knob};
        else
            notify(&target->run->config->notes, "%s: only watching: one job can have %d cards governed",
                   entry->station->card->id, CONTROL_MAX_CARDS);
    }
}

static void observe_card(batch_target *target, int seat) {
    batch_seat *place = &target->seats[seat];
    const station_news *news = &place->entry->news;
    if (place->dropped) return;
    for (int i = 0; i < news->change_count; i++)
        batch_observe_setting(target->control, seat, news->changes[i].time_s, news->changes[i].value);
    if (news->facts.ladder.knob != place->knob) {
        batch_set_ladder(target->control, seat, &news->facts.ladder);
        place->entry->monitor.setting = (running_mean){0}; /* it is in another unit now */
    }
    place->knob = news->facts.ladder.knob;
    for (int i = 0; i < news->report_count; i++) batch_observe_card(target->control, seat, &news->reports[i]);
    place->dropped = news->lost;
    if (place->dropped) batch_drop_card(target->control, seat);
}

/* A job is not told of a floor that a reload brings: it shows only as a wish that stays unmet. */
static bool is_kept_faster(batch_seat *place, double setting, double now_s) {
    const station_news *news = &place->entry->news;
    const card_company *company = &news->company;
    bool faster =
        !limits_are_within(news->applied, binding_wish(&news->facts.ladder, setting, &news->applied));
    if (!faster) place->granted_s = now_s;
    return faster && (company->other_jobs > 0 || company->other_users || company->partd_gone ||
                      now_s > place->granted_s + GRANTED_WITHIN_S);
}

/* Asks for the decided settings, as far as the run's limits allow. */
static void pursue(batch_target *target, bool hands_off, double now_s) {
    gpu_roster *roster = &target->run->roster;
    gpu_limits wishes[GPU_LIST_MAX];
    bool overruled = false;
    for (int i = 0; i < roster->count; i++) wishes[i] = NO_LIMITS;
    for (int seat = 0; seat < target->seat_count; seat++) {
        batch_seat *place = &target->seats[seat];
        double setting = place->entry->monitor.wanted = target->decision.setting[seat];
        *limit_at(&wishes[place->entry - roster->entries], binding_limit(place->knob)) = setting;
        if (place->dropped || !place->entry->station->claim) continue;
        overruled |= is_kept_faster(place, setting, now_s) ||
                     known_or(setting, INFINITY) > later_ceiling_of(&place->entry->news);
    }
    if (!hands_off) overruled |= work_limits_keep(&target->limits, target->run, wishes, now_s);
    batch_set_overruled(target->control, overruled);
    for (const batch_seat *place = target->seats; place < target->seats + target->seat_count; place++)
        station_want(place->entry->station, place->knob,
                     binding_applied(&wishes[place->entry - roster->entries], place->knob));
}

static void explain_silence(batch_target *target, double now_s) {
    if (target->work.seen || target->explained || now_s < target->run->roster.epoch_s + EXPLAIN_AFTER_S)
        return;
    target->explained = true;
    notify(&target->run->config->notes, "staying at full speed, as no progress has been seen in %g s: %s",
           EXPLAIN_AFTER_S, work_explain_none(&target->work).message);
}

static void govern(void *state, bool hands_off, double now_s) {
    batch_target *target = state;
    work_follow(&target->work, now_s);
    explain_silence(target, now_s);
    if (!target->control) return;
    batch_set_slowdown(target->control, target->run->config->batch.slowdown);
    seat_adopted(target);
    for (int seat = 0; seat < target->seat_count; seat++) observe_card(target, seat);
    if (hands_off || now_s >= target->decided_s + BETWEEN_DECISIONS_S) {
        target->decided_s = now_s;
        batch_decide(target->control, now_s, hands_off, &target->decision);
    }
    pursue(target, hands_off, now_s);
}

static void forget_client(void *state) { work_forget_client(&((batch_target *)state)->work); }

static void record(void *state, roster_entry *entry, trace_row *row) {
    const batch_target *target = state;
    mean_add(&entry->monitor.setting, binding_applied(&entry->news.applied, entry->news.facts.ladder.knob),
             1);
    row->frames = row->late_frames = UNKNOWN;
    row->work = work_done(&target->work);
    row->slowdown = target->decision.slowdown;
    if (target->control) row->activity = batch_activity_name(target->decision.activity);
}

static job_report report(const void *state) {
    const batch_target *target = state;
    job_report figures = report_unknown(JOB_BATCH);
    figures.target_slowdown = target->run->config->batch.slowdown;
    figures.work = work_done(&target->work);
    if (target->control) figures.saved_j = batch_report(target->control).saved_j;
    return figures;
}

static void summarize(void *state) {
    batch_target *target = state;
    run_summary *summary = target->run->summary;
    work_summarize(&target->work);
    if (!target->control) return;
    summary->batch = batch_report(target->control);
    /* Figures for the lesser part of the run would be taken for the run's. */
    if (summary->batch.overruled_s > summary->duration_s / 2)
        summary->batch.slowdown = summary->batch.saved_j = UNKNOWN;
    double used_j = summary->energy_j + target->run->config->batch.host_w * summary->duration_s;
    if (summary->energy_complete)
        summary->estimated_saving = summary->batch.saved_j / (used_j + summary->batch.saved_j);
}

static void close_target(void *state) { batch_destroy(((batch_target *)state)->control); }

const run_target BATCH_TARGET = {.state_bytes = sizeof(batch_target),
                                 .open = open_target,
                                 .govern = govern,
                                 .forget_client = forget_client,
                                 .record = record,
                                 .report = report,
                                 .summarize = summarize,
                                 .close = close_target};

/* `part run --profile`: one setting, held on every card of the profile's model. */
#include "govern/work.h"
#include "govern/work_limits.h"

#include <strings.h>

typedef struct {
    bool fitted;
    gpu_limits wanted, held; /* the second as far as it was ever in force */
} profile_seat;

typedef struct {
    run_context *run;
    work_follower work;
    gpu_limits setting;
    profile_seat seats[GPU_LIST_MAX]; /* in the roster's order */
    bool hands_off;
    work_limits limits;
} profile_target;

static bool is_other_model(const run_config *config, const gpu *card) {
    return card->opened && strcasecmp(card->name, config->profile.gpu) != 0;
}

static void note_other_model(const run_config *config, const gpu *card) {
    notify(&config->notes, "%s: left alone, as its model is %s and the profile is for %s", card->id,
           card->name, config->profile.gpu);
}

/* A sleeping card has no name yet, so it stays. */
static bool dismiss_other_models(gpu_roster *roster, part_error *error) {
    const run_config *config = roster->config;
    int kept = 0;
    for (int i = 0; i < roster->count; i++) kept += !is_other_model(config, roster->entries[i].station->card);
    if (kept == 0 && roster->count > 0)
        return FAIL(error, ERROR_INVALID,
                    "%s is for the %s, but %s the %s; make one for it with `part tune`, or correct \"gpu\" "
                    "in the file",
                    config->profile_path, config->profile.gpu,
                    roster->count > 1 ? "no card here is one: the first is" : "this card is",
                    roster->entries[0].station->card->name);
    kept = 0;
    for (int i = 0; i < roster->count; i++) {
        gpu_station *station = roster->entries[i].station;
        if (is_other_model(config, station->card)) {
            note_other_model(config, station->card);
            station_destroy(station);
        } else {
            roster->entries[kept++] = roster->entries[i];
        }
    }
    roster->count = kept;
    return true;
}

static bool open_target(void *state, run_context *run, part_error *error) {
    profile_target *target = state;
    gpu_limits *setting = &target->setting;
    target->run = run;
    *setting = run->config->profile.setting;
    if (run->config->control == USE_CAPS) setting->core_mhz = setting->memory_mhz = UNKNOWN;
    if (run->config->control == USE_CLOCKS) setting->cap_w = UNKNOWN;
    if (!dismiss_other_models(&run->roster, error)) return false;
    /* So that a card which refuses the profile's only control is found out before the program starts. */
    for (int i = 0; i < run->roster.count && !is_known(setting->memory_mhz); i++)
        if (is_known(setting->cap_w) != is_known(setting->core_mhz))
            run->roster.entries[i].station->rules.choice = is_known(setting->cap_w) ? USE_CAPS : USE_CLOCKS;
    return work_open(&target->work, run, error);
}

/* The card's thread changes none of what is read here until it is asked for a setting. */
static gpu_limits fit_to_card(const profile_target *target, const gpu_station *station) {
    const run_config *config = target->run->config;
    gpu *card = station->card;
    if (is_other_model(config, card)) note_other_model(config, card);
    if (is_other_model(config, card) || station->watch_only) return NO_LIMITS;
    gpu_limits fitted = gpu_fit_limits(card, target->setting);
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        double wanted = limit_of(target->setting, kind), *value = limit_at(&fitted, kind);
        const gpu_control *control = gpu_control_of(card, kind);
        const char *unit = kind == LIMIT_CAP ? "W" : "MHz";
        bool refused = control->state == CONTROL_NO && (config->apply || !control->needs_privilege);
        if (!is_known(wanted)) continue;
        if (refused || !is_known(*value)) {
            *value = UNKNOWN;
            notify(&config->notes, "%s: not using the profile's %s: %s", card->id, limit_name(kind),
                   control->state == CONTROL_NO ? control->reason : "the card gives no range for it");
        } else if (fabs(*value - wanted) >= 1) {
            notify(
                &config->notes,
                "%s: the profile's %s is %g %s; the nearest that the card and its owner's settings allow is "
                "%g %s",
                card->id, limit_name(kind), wanted, unit, *value, unit);
        }
    }
    return fitted;
}

static void govern(void *state, bool hands_off, double now_s) {
    profile_target *target = state;
    gpu_roster *roster = &target->run->roster;
    gpu_limits wishes[GPU_LIST_MAX];
    target->hands_off = hands_off;
    work_follow(&target->work, now_s);
    for (int i = 0; i < roster->count; i++) {
        const roster_entry *entry = &roster->entries[i];
        profile_seat *seat = &target->seats[i];
        if (!entry->adopted) continue;
        if (!seat->fitted) *seat = (profile_seat){true, fit_to_card(target, entry->station), NO_LIMITS};
        if (!limits_are_none(entry->news.applied)) seat->held = entry->news.applied;
        wishes[i] = hands_off ? NO_LIMITS : seat->wanted;
    }
    if (!roster->config->apply) return;
    if (!hands_off) work_limits_keep(&target->limits, target->run, wishes, now_s);
    for (int i = 0; i < roster->count; i++)
        if (roster->entries[i].adopted) station_hold(roster->entries[i].station, wishes[i]);
}

static void forget_client(void *state) { work_forget_client(&((profile_target *)state)->work); }

static void record(void *state, roster_entry *entry, trace_row *row) {
    const profile_target *target = state;
    const profile_seat *seat = &target->seats[entry - target->run->roster.entries];
    row->frames = row->late_frames = UNKNOWN;
    row->work = work_done(&target->work);
    if (!seat->fitted || target->hands_off) return;
    row->wanted_ceiling_mhz = seat->wanted.core_mhz;
    row->wanted_cap_w = seat->wanted.cap_w;
}

static job_report report(const void *state) {
    job_report figures = report_unknown(JOB_PROFILE);
    figures.work = work_done(&((const profile_target *)state)->work);
    return figures;
}

static void summarize(void *state) {
    profile_target *target = state;
    const gpu_roster *roster = &target->run->roster;
    card_summary *card = target->run->summary->cards;
    work_summarize(&target->work);
    for (int i = 0; i < roster->count; i++) {
        const profile_seat *seat = &target->seats[i];
        if (!roster->entries[i].adopted) continue;
        if (seat->fitted) card->held = roster->config->apply ? seat->held : seat->wanted;
        bool by_clocks = is_known(card->held.core_mhz) || is_known(card->held.memory_mhz);
        card->knob = by_clocks ? KNOB_CEILING : is_known(card->held.cap_w) ? KNOB_CAP : KNOB_NONE;
        card++;
    }
}

const run_target PROFILE_TARGET = {.state_bytes = sizeof(profile_target),
                                   .open = open_target,
                                   .govern = govern,
                                   .forget_client = forget_client,
                                   .record = record,
                                   .report = report,
                                   .summarize = summarize};

#include "gpu/steward.h"

#include "base/text.h"
#include "gpu/restore.h"

#include <string.h>

static const double CHECK_PERIOD_S = 0.95, RETRY_S = 0.5, OWED_RETRY_S = 3, LARGE_RISE = 1.03;
static const double CAP_STEP_OF_DEFAULT = 0.04, CAP_STEP_PERIOD_S = 0.25;
static const double MAX_UPSETS = 3.5, UPSET_MEMORY_S = 60;
enum { MAX_FAILURES = 6, CAP_WRITES_PER_S = 5 };

static bool is_holding(const gpu_steward *steward) {
    return steward->entry.cap_changed || steward->entry.clocks_changed || steward->entry.memory_changed;
}

static bool *changed_flag(gpu_steward *steward, limit_kind kind) {
    journal_entry *entry = &steward->entry;
    return kind == LIMIT_CAP    ? &entry->cap_changed
           : kind == LIMIT_CORE ? &entry->clocks_changed
                                : &entry->memory_changed;
}

static bool is_applied(const gpu_steward *steward, limit_kind kind) {
    return is_known(limit_of(steward->applied, kind));
}

static unsigned bit_of(limit_kind kind) { return 1U << kind; }

static void rewrite_all(gpu_steward *steward) {
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        if (is_applied(steward, kind)) steward->to_rewrite |= bit_of(kind);
}

static bool save_entry(const gpu_steward *steward, part_error *error) {
    const char *state = steward->config.state;
    if (!state) return true;
    return is_holding(steward) ? journal_write(state, &steward->entry, error)
                               : journal_remove(state, steward->card->id, error);
}

static bool same_w(double left, double right) { return fabs(left - right) <= 0.01; }
static bool same_mhz(double left, double right) { return fabs(left - right) <= CLOCK_ROUNDING_MHZ; }

/* Reads the card's settings, and says whether PART's own have been disturbed. A value that neither a reset
 * nor PART can have put there is the owner's new choice. */
static bool look(gpu_steward *steward, double now_s) {
    gpu_settings present = gpu_read_settings(steward->card), *owner = &steward->entry.owner;
    gpu_settings *expected = &steward->expected;
    steward->checked_at_s = now_s;
    if (!is_holding(steward)) {
        *expected = *owner = present;
        return false;
    }
    bool cap_moved =
        is_known(present.cap_w) && is_known(expected->cap_w) && !same_w(present.cap_w, expected->cap_w);
    bool level_moved =
        *present.performance_level && strcmp(present.performance_level, expected->performance_level) != 0;
    bool ceiling_moved = present.method == owner->method && present.method != CLOCKS_LEVEL_MASK &&
                         is_known(present.ceiling_mhz) &&
                         !same_mhz(present.ceiling_mhz, expected->ceiling_mhz);
    /* A higher cap can be told from a reset only if the default is known. */
    if (cap_moved &&
        (present.cap_w < owner->cap_w || fabs(present.cap_w - steward->card->cap_default_w) > 0.01))
        owner->cap_w = present.cap_w;
    if (ceiling_moved && present.level_count == 0 && present.ceiling_mhz < owner->ceiling_mhz &&
        !same_mhz(present.ceiling_mhz, steward->earlier_ceiling_mhz))
        owner->ceiling_mhz = present.ceiling_mhz;
    if (level_moved && gpu_level_is_forced(&present))
        TEXT_COPY(owner->performance_level, present.performance_level);
    bool entry_gone = steward->config.state && !journal_has_entry(steward->config.state, steward->card->id);
    if (cap_moved || level_moved || ceiling_moved || entry_gone) save_entry(steward, NULL);
    expected->cap_w = known_or(present.cap_w, expected->cap_w);
    if (ceiling_moved) expected->ceiling_mhz = present.ceiling_mhz;
    if (level_moved) TEXT_COPY(expected->performance_level, present.performance_level);
    bool cap_matters = is_applied(steward, LIMIT_CAP) || present.cap_w > owner->cap_w;
    return (cap_moved && cap_matters) || (steward->entry.clocks_changed && (level_moved || ceiling_moved)) ||
           (steward->entry.memory_changed && level_moved);
}

static bool release(gpu_steward *steward, double now_s, part_error *error) {
    if (is_holding(steward)) {
        if (!steward->lost) look(steward, now_s);
        journal_entry *entry = &steward->entry;
        bool had_cap = entry->cap_changed;
        if (!restore_entry(steward->card, entry, error)) return false;
        /* A range that has moved away from the owner's cap may come back. */
        if (had_cap && !steward->is_ending) {
            steward->expected = gpu_read_settings(steward->card);
            entry->cap_changed = restore_missed_cap(entry, steward->expected.cap_w);
            steward->owed_until_s = entry->cap_changed ? now_s + OWED_RETRY_S : 0;
        }
        if (had_cap && steward->is_ending) restore_check_cap(steward->card, entry, &steward->config.notes);
        if (!save_entry(steward, error)) return false;
        steward->applied_at_s = now_s;
    }
    steward->applied = NO_LIMITS;
    memset(steward->effects, 0, sizeof steward->effects);
    steward->to_rewrite = 0;
    return true;
}

static void refuse(gpu_steward *steward, limit_kind kind, const part_error *cause) {
    gpu_control *control = gpu_control_of(steward->card, kind);
    gpu_control_set(control, CONTROL_NO, "%s%s", cause->message,
                    cause->kind == ERROR_DENIED ? "; run PART with sudo (in a container, with SYS_ADMIN)"
                                                : "");
    control->needs_privilege = cause->kind == ERROR_DENIED;
}

static void give_up(gpu_steward *steward, limit_kind kind, const part_error *cause, double now_s) {
    refuse(steward, kind, cause);
    steward->failures = 0;
    release(steward, now_s, NULL);
    notify(&steward->config.notes, "%s: not using the %s: %s", steward->card->id, limit_name(kind),
           cause->message);
}

/* A clock, if one is held; else the cap. */
static limit_kind first_applied(const gpu_steward *steward) {
    limit_kind kind = 0;
    while (kind < LIMIT_CAP && !is_applied(steward, kind)) kind++;
    return kind;
}

/* One reset is put right; an owner's forced clock is respected, and a rival program is not fought.
 * Returns false if the card has been let go. */
static bool check_settings(gpu_steward *steward, double now_s) {
    if (!look(steward, now_s)) return true;
    limit_kind held = first_applied(steward);
    if (held != LIMIT_CAP && gpu_level_is_forced(&steward->entry.owner)) {
        part_error cause = {ERROR_BUSY, "its owner has forced a performance level"};
        refuse(steward, LIMIT_MEMORY, &cause);
        refuse(steward, LIMIT_CORE, &cause);
        give_up(steward, held, &cause, now_s);
        return false;
    }
    bool was_expected = steward->to_rewrite;
    rewrite_all(steward);
    steward->reset_at_s = now_s;
    if (was_expected) return true;
    steward->upsets = 1 + steward->upsets * exp((steward->upset_at_s - now_s) / UPSET_MEMORY_S);
    steward->upset_at_s = now_s;
    if (steward->upsets < MAX_UPSETS) {
        notify(&steward->config.notes, "%s: its settings were changed or reset; applying PART's again",
               steward->card->id);
        return true;
    }
    part_error cause = {ERROR_BUSY, "another program keeps changing this card's settings; stop it "
                                    "(power-profiles-daemon, LACT or CoreCtrl, say) to let PART govern"};
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) refuse(steward, kind, &cause);
    give_up(steward, held, &cause, now_s);
    return false;
}

static bool can_put_back(const gpu_settings *owner, limit_kind kind) {
    if (kind == LIMIT_MEMORY)
        return owner->method == CLOCKS_LOCK || strcmp(owner->performance_level, "auto") == 0;
    return kind == LIMIT_CAP ? is_known(owner->cap_w) : owner->method != CLOCKS_NONE;
}

/* Gets the owner's settings onto disk before a change. */
static bool announce(gpu_steward *steward, limit_kind kind, part_error *error) {
    bool *changed = changed_flag(steward, kind);
    if (*changed) return true;
    if (!can_put_back(&steward->entry.owner, kind))
        return FAIL(error, ERROR_BUSY, "the owner's setting cannot be read, so it could not be put back");
    *changed = true;
    if (save_entry(steward, error)) return true;
    *changed = false;
    error_prefix(error, "the journal cannot be kept: ");
    error->kind = ERROR_SYSTEM;
    return false;
}

static void expect(gpu_steward *steward, gpu_setting setting, bool written) {
    gpu_settings *expected = &steward->expected;
    if (setting.kind == LIMIT_CAP) {
        /* Read back, since drivers round and clamp; if that fails, the next look fills it in. */
        expected->cap_w = gpu_read_settings(steward->card).cap_w;
        return;
    }
    if (*expected->performance_level) TEXT_COPY(expected->performance_level, "manual");
    if (setting.kind == LIMIT_MEMORY || steward->entry.owner.method == CLOCKS_LOCK) return;
    steward->earlier_ceiling_mhz = written ? expected->ceiling_mhz : setting.value;
    if (written) expected->ceiling_mhz = fmin(setting.value, steward->entry.owner.ceiling_mhz);
}

/* The caller has just looked at the card, unless this replaces a lock with another. */
static bool write_setting(gpu_steward *steward, gpu_setting setting, const gpu_settings *limits,
                          part_error *error) {
    gpu *card = steward->card;
    bool is_cap = setting.kind == LIMIT_CAP;
    bool *changed = changed_flag(steward, setting.kind), first = !*changed;
    if (!announce(steward, setting.kind, error)) return false;
    bool written = is_cap                       ? gpu_set_cap(card, limits, setting.value, error)
                   : setting.kind == LIMIT_CORE ? gpu_set_ceiling(card, limits, setting.value, error)
                                                : gpu_set_memory(card, setting.value, error);
    bool one_call = is_cap || limits->method == CLOCKS_LOCK;
    if (!written && first && one_call && error->kind != ERROR_TIMED_OUT && error->kind != ERROR_LOST) {
        /* Refused outright, so there is nothing to undo, and a reset would erase the owner's own lock. */
        *changed = false;
        save_entry(steward, NULL);
        return false;
    }
    gpu_control *control = gpu_control_of(card, setting.kind);
    if (written && control->state == CONTROL_UNTRIED) control->state = CONTROL_YES;
    steward->writes += written;
    expect(steward, setting, written);
    return written;
}

bool steward_begin(gpu_steward *steward, gpu *card, const steward_config *config, part_error *error) {
    *steward =
        (gpu_steward){.card = card, .config = *config, .applied = NO_LIMITS, .applied_at_s = -INFINITY};
    for (int i = 0; i < COUNT_OF(steward->written_s); i++) steward->written_s[i] = -INFINITY;
    TEXT_COPY(steward->entry.card_id, card->id);
    if (!config->state) return true;
    TEXT_COPY(steward->entry.writer, config->writer);
    if (!lease_take(&steward->lease, config->state, card, error)) return false;
    if (restore_card(config->state, card, &config->notes, error) &&
        journal_check_room(config->state, error) && gpu_open(card, error))
        return true;
    lease_end(&steward->lease);
    return false;
}

/* `outcome` is why the card refused, or ERROR_NONE. */
static bool try_setting(gpu_steward *steward, gpu_setting setting, error_kind *outcome, part_error *error) {
    part_error cause = {0};
    look(steward, 0);
    bool written = write_setting(steward, setting, &steward->entry.owner, &cause);
    *outcome = written ? ERROR_NONE : cause.kind;
    if (*outcome == ERROR_SYSTEM) return FAIL(error, cause.kind, "%s", cause.message);
    if (!written && !error_may_pass(cause.kind)) refuse(steward, setting.kind, &cause);
    steward->entry.cap_changed = false; /* writing the present cap changed nothing */
    return is_holding(steward) ? release(steward, 0, error) : save_entry(steward, error);
}

bool steward_try_controls(gpu_steward *steward, bool may_lock, part_error *error) {
    gpu *card = steward->card;
    error_kind outcome = ERROR_UNSUPPORTED;
    if (card->clock_control.state != CONTROL_UNTRIED && card->cap_control.state != CONTROL_UNTRIED)
        return true;
    if (is_known(card->found.cap_w) &&
        !try_setting(steward, (gpu_setting){LIMIT_CAP, INFINITY}, &outcome, error))
        return false;
    if (card->clock_control.state != CONTROL_UNTRIED) return true;
    if (outcome == ERROR_DENIED) { /* all take the same privilege */
        card->clock_control = card->cap_control;
        if (card->memory_control.state == CONTROL_UNTRIED) card->memory_control = card->cap_control;
    }
    return !may_lock || outcome != ERROR_UNSUPPORTED ||
           try_setting(steward, (gpu_setting){LIMIT_CORE, card->max_mhz}, &outcome, error);
}

/* A fragile cap goes down in small steps. UNKNOWN if it cannot be seen where the cap stands. */
static double next_cap_w(const gpu_steward *steward, double wish_w) {
    const gpu *card = steward->card;
    double present_w = steward->expected.cap_w;
    if (!card->cap_is_fragile || wish_w >= present_w) return wish_w;
    double step_w = fmax(1, floor(CAP_STEP_OF_DEFAULT * known_or(card->cap_default_w, present_w)));
    return is_known(present_w) ? fmax(wish_w, present_w - step_w) : UNKNOWN;
}

static bool is_write_due(const gpu_steward *steward, gpu_setting wish, double now_s) {
    const gpu *card = steward->card;
    bool is_cap = wish.kind == LIMIT_CAP;
    double applied = known_or(limit_of(steward->applied, wish.kind), 0);
    if (is_cap && card->cap_is_fragile && wish.value < applied &&
        (now_s < steward->applied_at_s + CAP_STEP_PERIOD_S || steward->effects[LIMIT_CAP].excess_s > 0))
        return false;
    /* A cap is read before and after, so it gets fewer. The last two of each second are kept for large rises.
     */
    int allowed = is_cap && card->writes_per_s > CAP_WRITES_PER_S ? CAP_WRITES_PER_S : card->writes_per_s;
    bool urgent = wish.value > LARGE_RISE * applied || steward->to_rewrite;
    return now_s >= steward->written_s[allowed - (urgent ? 1 : 3)] + 1;
}

static void back_off(gpu_steward *steward, const part_error *cause, double now_s) {
    steward->retry_at_s = now_s + RETRY_S;
    if (cause->kind != ERROR_LOST || steward->lost) return;
    steward->lost = true;
    notify(&steward->config.notes, "%s: %s; carrying on without this card", steward->card->id,
           cause->message);
}

static void handle_failure(gpu_steward *steward, limit_kind kind, const part_error *cause, double now_s) {
    back_off(steward, cause, now_s);
    if (steward->lost) return;
    /* What has worked in this run gets the benefit of the doubt. */
    bool may_pass = error_may_pass(cause->kind) || (is_applied(steward, kind) && cause->kind != ERROR_DENIED);
    if (!may_pass || ++steward->failures >= MAX_FAILURES) give_up(steward, kind, cause, now_s);
}

static bool move(gpu_steward *steward, gpu_setting wish, double now_s) {
    double *applied = limit_at(&steward->applied, wish.kind);
    bool is_cap = wish.kind == LIMIT_CAP;
    memmove(steward->written_s + 1, steward->written_s,
            sizeof steward->written_s - sizeof *steward->written_s);
    steward->written_s[0] = now_s;
    /* Look first, or a change that the owner has just made would be overwritten unseen. */
    bool relocks = !is_cap && is_holding(steward) && steward->entry.owner.method == CLOCKS_LOCK;
    if (!relocks && !check_settings(steward, now_s)) return false;
    bool was_in_force = is_known(*applied) && !(steward->to_rewrite & bit_of(wish.kind));
    double before = is_cap ? steward->expected.cap_w : was_in_force ? *applied : INFINITY;
    if (is_cap) wish.value = next_cap_w(steward, wish.value);
    part_error cause = {ERROR_BUSY, "the present power cap cannot be read"};
    if (!is_known(wish.value) || !write_setting(steward, wish, &steward->entry.owner, &cause)) {
        if (is_cap && cause.kind == ERROR_INVALID && gpu_raise_cap_floor(steward->card, wish.value, before))
            notify(&steward->config.notes,
                   "%s: the driver refuses a cap of %.0f W; keeping to %.0f W or more", steward->card->id,
                   wish.value, steward->card->cap_trusted_w);
        else
            handle_failure(steward, wish.kind, &cause, now_s);
        return false;
    }
    effect_note_write(&steward->effects[wish.kind], wish.kind, before, now_s);
    *applied = wish.value;
    steward->applied_at_s = now_s;
    steward->to_rewrite &= ~bit_of(wish.kind);
    steward->failures = 0;
    return true;
}

void steward_apply(gpu_steward *steward, gpu_limits wish, double now_s) {
    if (now_s < steward->retry_at_s) return;
    /* Else the card would read back something other than the wish, which looks like its owner's doing. */
    wish = gpu_fit_limits(steward->card, wish);
    bool lets_go = false;
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        /* A lost card may come back, and must not come back slowed down. */
        if (steward->lost || gpu_control_of(steward->card, kind)->state == CONTROL_NO)
            *limit_at(&wish, kind) = UNKNOWN;
        lets_go |= is_applied(steward, kind) && !is_known(limit_of(wish, kind));
    }
    /* The clocks of an AMD card share one mode, so letting go of any control lets go of all. */
    part_error cause;
    if ((lets_go || (limits_are_none(wish) && is_holding(steward) && now_s >= steward->owed_until_s)) &&
        !release(steward, now_s, &cause)) {
        back_off(steward, &cause, now_s);
        return;
    }
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        gpu_setting setting = {kind, limit_of(wish, kind)};
        bool settled =
            setting.value == limit_of(steward->applied, kind) && !(steward->to_rewrite & bit_of(kind));
        if (!is_known(setting.value) || settled) continue;
        if (!is_write_due(steward, setting, now_s) ||
            (!is_holding(steward) && gpu_is_asleep(steward->card)) || !move(steward, setting, now_s))
            return;
    }
}

void steward_doubt(gpu_steward *steward) {
    rewrite_all(steward);
    steward->checked_at_s = -INFINITY;
}

/* A suspend can lift the owner's own cap too, even though PART is only setting clocks. */
static void uphold_owners_cap(gpu_steward *steward) {
    gpu_settings limits = steward->entry.owner;
    if (is_applied(steward, LIMIT_CAP) || !(steward->expected.cap_w > limits.cap_w + 0.01)) return;
    limits.cap_w = next_cap_w(steward, limits.cap_w);
    part_error cause; /* if it fails, the next check tries again */
    write_setting(steward, (gpu_setting){LIMIT_CAP, limits.cap_w}, &limits, &cause);
}

static void judge_effect(gpu_steward *steward, limit_kind kind, const gpu_sample *sample) {
    /* A ceiling that can be read back needs no such evidence, and some cards run a little above theirs. */
    clock_method method = steward->entry.owner.method;
    if (kind == LIMIT_CORE && method != CLOCKS_LOCK && method != CLOCKS_LEVEL_MASK) return;
    /* A clock that was reset, say by the guardian during a stop, shows nothing of how the driver obeys. */
    if (kind != LIMIT_CAP && steward->to_rewrite & bit_of(kind)) return;
    gpu_setting applied = {kind, limit_of(steward->applied, kind)};
    effect_verdict verdict = effect_judge(&steward->effects[kind], applied, sample);
    if (verdict == EFFECT_LOST) steward->to_rewrite |= bit_of(kind);
    if (verdict != EFFECT_IGNORED) return;
    part_error cause = {ERROR_UNSUPPORTED, "the clock keeps rising above the ceiling"};
    if (kind == LIMIT_CAP)
        error_set(&cause, ERROR_UNSUPPORTED, "the card draws %.0f W under a cap of %.0f W", sample->power_w,
                  applied.value);
    bool harmless =
        kind == LIMIT_CAP && steward->cap_may_be_missed && sample->power_w <= steward->entry.owner.cap_w;
    if (!harmless) {
        give_up(steward, kind, &cause, sample->time_s);
        return;
    }
    if (!steward->told_of_miss) notify(&steward->config.notes, "%s: %s", steward->card->id, cause.message);
    steward->told_of_miss = true;
}

void steward_watch(gpu_steward *steward, const gpu_sample *sample) {
    double now_s = sample->time_s;
    if (limits_are_none(steward->applied) || steward->lost) return;
    bool over_owners_cap = steward->expected.cap_w > steward->entry.owner.cap_w + 0.01;
    if (now_s >=
            (over_owners_cap ? steward->upheld_at_s + RETRY_S : steward->checked_at_s + CHECK_PERIOD_S) &&
        !gpu_is_asleep(steward->card)) {
        if (!check_settings(steward, now_s)) return;
        uphold_owners_cap(steward);
        steward->upheld_at_s = now_s;
    }
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        if (is_applied(steward, kind)) judge_effect(steward, kind, sample);
}

bool steward_end(gpu_steward *steward, part_error *error) {
    steward->is_ending = true;
    bool restored = release(steward, 0, error);
    lease_end(&steward->lease);
    return restored;
}

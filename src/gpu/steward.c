#include "gpu/steward.h"

#include "base/text.h"
#include "gpu/restore.h"

#include <string.h>

static const double CHECK_PERIOD_S = 0.95, RETRY_S = 0.5;
static const double SETTLE_S = 0.7; /* the slowest published reaction, plus a stale reading */
static const double CAP_STEP_OF_DEFAULT = 0.04, CAP_STEP_PERIOD_S = 0.25;
static const double IGNORED_CEILING_S = 3, IGNORED_CAP_S = 1, CAP_AVERAGE_S = 2;
static const double LARGE_RISE = 1.03;
static const double MAX_UPSETS = 3.5, UPSET_MEMORY_S = 60;
enum { MAX_FAILURES = 6, CLOCK_ROUNDING_MHZ = 30 };

static bool is_holding(const gpu_steward *steward) {
    return steward->entry.cap_changed || steward->entry.clocks_changed;
}

static bool save_entry(const gpu_steward *steward, part_error *error) {
    const char *state = steward->config.state;
    if (!state) return true;
    return is_holding(steward) ? journal_write(state, &steward->entry, error)
                               : journal_remove(state, steward->card->id, error);
}

/* Gets the owner's settings onto disk before the change that `changed` stands for. */
static bool announce(gpu_steward *steward, bool *changed, part_error *error) {
    if (*changed) return true;
    if (!is_holding(steward)) steward->expected = steward->entry.owner = gpu_read_settings(steward->card);
    const gpu_settings *owner = &steward->entry.owner;
    if (changed == &steward->entry.cap_changed ? !is_known(owner->cap_w) : owner->method == CLOCKS_NONE)
        return FAIL(error, ERROR_BUSY, "the owner's setting cannot be read, so it could not be put back");
    *changed = true;
    if (save_entry(steward, error)) return true;
    *changed = false;
    error_prefix(error, "the journal cannot be kept: ");
    error->kind = ERROR_SYSTEM;
    return false;
}

static bool write_setting(gpu_steward *steward, gpu_setting setting, part_error *error) {
    gpu *card = steward->card;
    journal_entry *entry = &steward->entry;
    bool is_cap = setting.kind == SETTING_CAP;
    bool *changed = is_cap ? &entry->cap_changed : &entry->clocks_changed, first = !*changed;
    if (!announce(steward, changed, error)) return false;
    bool written = is_cap ? gpu_set_cap(card, &entry->owner, setting.value, error)
                          : gpu_set_ceiling(card, &entry->owner, setting.value, error);
    bool is_lock = !is_cap && entry->owner.method == CLOCKS_LOCK;
    if (written) {
        (is_cap ? &card->cap_control : &card->clock_control)->state = CONTROL_YES;
        steward->writes++;
    } else if (first && (is_cap || is_lock) && error->kind != ERROR_BUSY && error->kind != ERROR_LOST) {
        /* Refused outright, so there is nothing to undo, and a reset would erase the owner's own lock. */
        *changed = false;
        save_entry(steward, NULL);
    }
    bool needs_reading = is_cap || first || !written || steward->must_rewrite || entry->owner.level_count > 0;
    if (!is_lock && !needs_reading)
        steward->expected.ceiling_mhz = fmin(setting.value, entry->owner.ceiling_mhz);
    if (!is_lock && needs_reading) {
        gpu_settings present = gpu_read_settings(card);
        if (!is_cap) present.cap_w = steward->expected.cap_w; /* so that a change of cap is still noticed */
        steward->expected = present;
    }
    return written;
}

static bool release(gpu_steward *steward, double now_s, part_error *error) {
    if (is_holding(steward)) {
        bool restored = restore_entry(steward->card, &steward->entry, error);
        if (!restored || !save_entry(steward, error)) return false;
        steward->applied_at_s = now_s;
    }
    steward->applied = (gpu_setting){SETTING_OWNERS, 0};
    steward->must_rewrite = false;
    return true;
}

static void refuse(gpu_steward *steward, setting_kind kind, const part_error *cause) {
    gpu_control *control = kind == SETTING_CAP ? &steward->card->cap_control : &steward->card->clock_control;
    gpu_control_set(control, CONTROL_NO, "%s%s", cause->message,
                    cause->kind == ERROR_DENIED ? "; run PART with sudo (in a container, with SYS_ADMIN)"
                                                : "");
    control->needs_privilege = cause->kind == ERROR_DENIED;
}

static void give_up(gpu_steward *steward, setting_kind kind, const part_error *cause, double now_s) {
    refuse(steward, kind, cause);
    notify(&steward->config.notes, "%s: not using the %s: %s", steward->card->id,
           kind == SETTING_CAP ? "power cap" : "clock ceiling", cause->message);
    steward->failures = 0;
    release(steward, now_s, NULL);
}

bool steward_begin(gpu_steward *steward, gpu *card, const steward_config *config, part_error *error) {
    *steward = (gpu_steward){.card = card, .config = *config, .applied_at_s = -INFINITY};
    for (int i = 0; i < COUNT_OF(steward->written_s); i++) steward->written_s[i] = -INFINITY;
    TEXT_COPY(steward->entry.card_id, card->id);
    if (!config->state) return true;
    TEXT_COPY(steward->entry.writer, config->writer);
    if (!lease_take(&steward->lease, config->state, card, error)) return false;
    if (restore_card(config->state, card, &config->notes, error) && gpu_open(card, error)) return true;
    lease_end(&steward->lease);
    return false;
}

static bool try_setting(gpu_steward *steward, gpu_setting setting, part_error *error) {
    part_error cause;
    if (write_setting(steward, setting, &cause)) {
        /* Writing the present cap changed nothing, so there is nothing to write back. */
        steward->entry.cap_changed = false;
        return is_holding(steward) ? release(steward, 0, error) : save_entry(steward, error);
    }
    if (cause.kind == ERROR_SYSTEM) return FAIL(error, cause.kind, "%s", cause.message);
    if (cause.kind != ERROR_BUSY) refuse(steward, setting.kind, &cause);
    return true;
}

bool steward_try_controls(gpu_steward *steward, bool use_cap, bool may_lock, part_error *error) {
    gpu *card = steward->card;
    if (card->cap_control.state == CONTROL_UNTRIED &&
        !try_setting(steward, (gpu_setting){SETTING_CAP, INFINITY}, error))
        return false;
    if (!may_lock || card->clock_control.state != CONTROL_UNTRIED ||
        (use_cap && card->cap_control.state != CONTROL_NO))
        return true;
    return try_setting(steward, (gpu_setting){SETTING_CEILING, card->max_mhz}, error);
}

/* A fragile cap goes down in small, spaced steps; UNKNOWN while the next is not due. */
static double next_cap_w(const gpu_steward *steward, double wish_w, double now_s) {
    const gpu *card = steward->card;
    double present_w = is_holding(steward) ? steward->expected.cap_w : gpu_read_settings(steward->card).cap_w;
    if (!card->cap_is_fragile || !(wish_w < present_w)) return wish_w;
    if (now_s < steward->applied_at_s + CAP_STEP_PERIOD_S || steward->over_cap_s > 0) return UNKNOWN;
    double step_w = fmax(1, floor(CAP_STEP_OF_DEFAULT * known_or(card->cap_default_w, present_w)));
    return fmax(wish_w, present_w - step_w);
}

static void handle_failure(gpu_steward *steward, setting_kind kind, const part_error *cause, double now_s) {
    gpu *card = steward->card;
    steward->retry_at_s = now_s + RETRY_S;
    if (cause->kind == ERROR_LOST) {
        steward->lost = true;
        notify(&steward->config.notes, "%s: %s; carrying on without this card", card->id, cause->message);
        return;
    }
    if (kind == SETTING_OWNERS) return;
    bool worked_before = kind == SETTING_CAP ? steward->entry.cap_changed : steward->applied.kind == kind;
    bool may_pass = cause->kind == ERROR_BUSY || (worked_before && cause->kind != ERROR_DENIED);
    if (!may_pass || ++steward->failures >= MAX_FAILURES) give_up(steward, kind, cause, now_s);
}

void steward_apply(gpu_steward *steward, gpu_setting wish, double now_s) {
    const gpu *card = steward->card;
    const gpu_control *control = wish.kind == SETTING_CAP ? &card->cap_control : &card->clock_control;
    if (control->state == CONTROL_NO) wish.kind = SETTING_OWNERS;
    gpu_setting *applied = &steward->applied;
    bool settled = wish.kind == SETTING_OWNERS
                       ? !is_holding(steward)
                       : wish.kind == applied->kind && wish.value == applied->value && !steward->must_rewrite;
    if (settled || steward->lost || now_s < steward->retry_at_s) return;

    part_error cause;
    if (wish.kind != applied->kind || wish.kind == SETTING_OWNERS) {
        if (!release(steward, now_s, &cause)) handle_failure(steward, SETTING_OWNERS, &cause, now_s);
        if (wish.kind == SETTING_OWNERS || is_holding(steward) || gpu_is_asleep(card)) return;
    }
    /* The last two writes of each second are kept for large rises. */
    bool urgent = wish.value > LARGE_RISE * applied->value || steward->must_rewrite;
    if (now_s < steward->written_s[card->writes_per_s - (urgent ? 1 : 3)] + 1) return;
    if (wish.kind == SETTING_CAP) wish.value = next_cap_w(steward, wish.value, now_s);
    if (!is_known(wish.value)) return;
    memmove(steward->written_s + 1, steward->written_s,
            sizeof steward->written_s - sizeof *steward->written_s);
    steward->written_s[0] = now_s;
    if (!write_setting(steward, wish, &cause)) {
        handle_failure(steward, wish.kind, &cause, now_s);
        return;
    }
    double before_mhz =
        applied->kind == SETTING_CEILING && !steward->must_rewrite ? applied->value : INFINITY;
    steward->lingering_mhz =
        fmax(before_mhz, now_s < steward->lingering_until_s ? steward->lingering_mhz : 0);
    steward->lingering_until_s = now_s + SETTLE_S;
    *applied = wish;
    steward->applied_at_s = now_s;
    steward->must_rewrite = false;
    steward->failures = 0;
}

void steward_doubt(gpu_steward *steward) {
    steward->must_rewrite = is_holding(steward);
    steward->checked_at_s = -INFINITY;
}

/* One reset is put right; a program that keeps changing the card is not fought. */
static void note_upset(gpu_steward *steward, double now_s) {
    if (steward->must_rewrite) return;
    steward->must_rewrite = true;
    steward->upsets = 1 + steward->upsets * exp((steward->upset_at_s - now_s) / UPSET_MEMORY_S);
    steward->upset_at_s = now_s;
    if (steward->upsets < MAX_UPSETS) {
        notify(&steward->config.notes, "%s: its settings were changed or reset; applying PART's again",
               steward->card->id);
        return;
    }
    part_error cause = {ERROR_BUSY, "another program keeps changing this card's settings; stop it "
                                    "(power-profiles-daemon, LACT or CoreCtrl, say) to let PART govern"};
    refuse(steward, SETTING_CAP, &cause);
    refuse(steward, SETTING_CEILING, &cause);
    give_up(steward, steward->applied.kind, &cause, now_s);
}

static bool differs(double present, double expected) { return fabs(present - expected) > 0.01; }

/* A value that neither a reset nor PART can have put there is the owner's new choice. */
static void compare_settings(gpu_steward *steward, double now_s) {
    gpu_settings present = gpu_read_settings(steward->card), *owner = &steward->entry.owner;
    const gpu_settings *expected = &steward->expected;
    bool cap_moved = differs(present.cap_w, expected->cap_w);
    bool level_moved =
        *present.performance_level && strcmp(present.performance_level, expected->performance_level) != 0;
    bool ceiling_moved = present.method == expected->method &&
                         fabs(present.ceiling_mhz - expected->ceiling_mhz) > CLOCK_ROUNDING_MHZ;
    if (!cap_moved && !level_moved && !ceiling_moved) return;
    if (cap_moved &&
        (present.cap_w < owner->cap_w || !(fabs(present.cap_w - steward->card->cap_default_w) <= 0.01)))
        owner->cap_w = present.cap_w;
    if (ceiling_moved && present.level_count == 0 && present.ceiling_mhz < owner->ceiling_mhz)
        owner->ceiling_mhz = present.ceiling_mhz;
    save_entry(steward, NULL);
    steward->expected = present;
    if (level_moved || ceiling_moved || steward->applied.kind == SETTING_CAP || present.cap_w > owner->cap_w)
        note_upset(steward, now_s);
}

/* A suspend can lift the owner's own cap too, even though PART is only setting clocks. */
static void uphold_owners_cap(gpu_steward *steward, double now_s) {
    double owner_w = steward->entry.owner.cap_w;
    if (steward->applied.kind != SETTING_CEILING || !(steward->expected.cap_w > owner_w + 0.01) ||
        steward->card->cap_control.state == CONTROL_NO)
        return;
    const gpu *card = steward->card;
    double step_w =
        card->cap_is_fragile ? floor(CAP_STEP_OF_DEFAULT * steward->expected.cap_w) + 1 : INFINITY;
    gpu_settings limit = steward->entry.owner;
    limit.cap_w = fmax(owner_w, steward->expected.cap_w - step_w);
    part_error cause;
    if (announce(steward, &steward->entry.cap_changed, &cause) &&
        gpu_restore_cap(steward->card, &limit, &cause))
        steward->expected.cap_w = limit.cap_w;
    else
        handle_failure(steward, SETTING_OWNERS, &cause, now_s);
}

/* A lock or a level mask cannot be read back, but a clock above it shows that it is gone. */
static void watch_clock(gpu_steward *steward, const gpu_sample *sample, double span_s) {
    clock_method method = steward->entry.owner.method;
    double now_s = sample->time_s, limit_mhz = steward->applied.value;
    if (now_s < steward->lingering_until_s) limit_mhz = fmax(limit_mhz, steward->lingering_mhz);
    if (method != CLOCKS_LOCK && method != CLOCKS_LEVEL_MASK) return;
    if (!(sample->core_mhz > 1.01 * limit_mhz + 15)) {
        if (sample->core_mhz <= steward->applied.value)
            steward->over_ceiling_s = fmax(0, steward->over_ceiling_s - span_s / 4);
        return;
    }
    steward->must_rewrite = true;
    steward->over_ceiling_s += SETTLE_S;
    if (steward->over_ceiling_s > IGNORED_CEILING_S)
        give_up(steward, SETTING_CEILING,
                &(part_error){ERROR_UNSUPPORTED, "the clock keeps rising above the ceiling"}, now_s);
}

static void watch_power(gpu_steward *steward, const gpu_sample *sample, double span_s) {
    /* Power is averaged, so it trails a lowered cap; but nothing excuses passing the owner's. */
    bool trailing = sample->time_s < steward->applied_at_s + CAP_AVERAGE_S;
    double limit_w = trailing ? steward->entry.owner.cap_w : steward->applied.value;
    if (!is_known(sample->power_w)) return;
    steward->over_cap_s = sample->power_w > 1.1 * limit_w + 5 ? steward->over_cap_s + span_s : 0;
    if (steward->over_cap_s < IGNORED_CAP_S) return;
    part_error cause;
    error_set(&cause, ERROR_UNSUPPORTED, "the card draws %.0f W under a cap of %.0f W", sample->power_w,
              steward->applied.value);
    steward->over_cap_s = 0;
    give_up(steward, SETTING_CAP, &cause, sample->time_s);
}

void steward_watch(gpu_steward *steward, const gpu_sample *sample) {
    double now_s = sample->time_s, span_s = fmin(now_s - steward->sampled_at_s, CHECK_PERIOD_S);
    steward->sampled_at_s = now_s;
    if (steward->applied.kind == SETTING_OWNERS || steward->lost) return;
    if (now_s >= steward->checked_at_s + CHECK_PERIOD_S && !gpu_is_asleep(steward->card)) {
        steward->checked_at_s = now_s;
        compare_settings(steward, now_s);
        uphold_owners_cap(steward, now_s);
    }
    if (steward->applied.kind == SETTING_CEILING) watch_clock(steward, sample, span_s);
    if (steward->applied.kind == SETTING_CAP) watch_power(steward, sample, span_s);
}

bool steward_end(gpu_steward *steward, part_error *error) {
    bool restored = release(steward, 0, error);
    lease_end(&steward->lease);
    return restored;
}

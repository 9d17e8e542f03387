#include "gpu/restore.h"

#include "base/clock.h"
#include "gpu/discover.h"
#include "gpu/lease.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { ATTEMPTS = 4 };
static const double RETRY_S = 0.05;

static bool retry(bool (*restore)(gpu *, const gpu_settings *, part_error *), gpu *card,
                  const gpu_settings *owner, part_error *error) {
    part_error cause;
    for (int attempt = 1; !restore(card, owner, &cause); attempt++) {
        if (!error_may_pass(cause.kind) || attempt == ATTEMPTS) {
            if (error) *error = cause;
            return false;
        }
        clock_sleep(RETRY_S);
    }
    return true;
}

bool restore_entry(gpu *card, journal_entry *entry, part_error *error) {
    if (entry->clocks_changed) entry->clocks_changed = !retry(gpu_restore_clocks, card, &entry->owner, error);
    if (entry->cap_changed)
        entry->cap_changed = !retry(gpu_restore_cap, card, &entry->owner, error) &&
                             gpu_read_settings(card).cap_w != entry->owner.cap_w;
    return !entry->clocks_changed && !entry->cap_changed;
}

static bool drop_stale(const char *state, const journal_entry *entry, const notifier *notes,
                       part_error *error) {
    if (!journal_remove(state, entry->card_id, error)) return false;
    notify(notes, "%s: dropped a journal entry from before the last reboot, which reset the card",
           entry->card_id);
    return true;
}

bool restore_card(const char *state, gpu *card, const notifier *notes, part_error *error) {
    char path[PATH_MAX];
    journal_entry entry;
    journal_path(state, card->id, path);
    if (access(path, F_OK) != 0 && errno == ENOENT) return true;
    if (!journal_read(path, &entry, error)) return false;
    if (entry.from_earlier_boot) return drop_stale(state, &entry, notes, error);
    if (entry.cap_changed && (entry.owner.cap_w > card->cap_max_w || entry.owner.cap_w < card->cap_min_w))
        notify(notes, "%s: the recorded cap of %.0f W is outside the card's range now; using the nearest",
               card->id, entry.owner.cap_w);
    if (!restore_entry(card, &entry, error) || !journal_remove(state, card->id, error)) return false;
    notify(notes, "%s: restored the owner's settings", card->id);
    return true;
}

/* False only on failure; counts the other outcomes. */
static bool repair(const char *state, journal_entry *entry, const restore_scope *scope, const notifier *notes,
                   restore_tally *tally, part_error *error) {
    if (entry->from_earlier_boot) return drop_stale(state, entry, notes, error);
    bool restored = false, in_use = !scope->writer_is_paused && lease_is_held(state, entry->card_id);
    gpu *card = in_use ? NULL : gpu_open_by_id(entry->card_id, error);
    gpu_lease lease = {0};
    if (card && scope->writer_is_paused)
        restored = restore_entry(card, entry, error);
    else if (card && lease_take(&lease, state, card, error))
        restored = restore_card(state, card, notes, error);
    else if (card)
        in_use = error->kind == ERROR_BUSY;
    lease_end(&lease);
    gpu_close(card);
    tally->restored += restored;
    tally->in_use += in_use;
    if (restored || in_use) return true;
    error_prefix(error, "cannot restore %s: ", entry->card_id);
    error_append(error, ". The journal keeps its settings: run `%spart restore` %s",
                 error->kind == ERROR_DENIED && !gpu_writes_forbidden() ? "sudo " : "",
                 gpu_writes_forbidden()        ? "without that variable"
                 : error->kind == ERROR_DENIED ? "instead"
                                               : "when the card is back, or reboot");
    return false;
}

restore_tally restore_all(const char *state, const restore_scope *scope, const notifier *notes,
                          part_error *error) {
    restore_tally tally = {0};
    glob_t paths = journal_list(state);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        journal_entry entry;
        part_error cause;
        bool read = journal_read(paths.gl_pathv[i], &entry, &cause);
        if (!read && (cause.kind == ERROR_MISSING || scope->writer)) continue;
        if (read && scope->writer && strcmp(scope->writer, entry.writer) != 0) continue;
        if (read && repair(state, &entry, scope, notes, &tally, &cause)) continue;
        if (error && (tally.failed == 0 || (!read && !tally.unreadable))) *error = cause;
        tally.failed++;
        tally.unreadable |= !read;
    }
    globfree(&paths);
    return tally;
}

void restore_remind(const char *state, const notifier *notes) {
    glob_t paths = journal_list(state);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        journal_entry entry;
        part_error cause;
        if (!journal_read(paths.gl_pathv[i], &entry, &cause)) {
            if (cause.kind != ERROR_MISSING) notify(notes, "%s", cause.message);
        } else if (!entry.from_earlier_boot && !lease_is_held(state, entry.card_id)) {
            notify(notes, "%s still has settings from a run that did not end cleanly; run `part restore`",
                   entry.card_id);
        }
    }
    globfree(&paths);
}

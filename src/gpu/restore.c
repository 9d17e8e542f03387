#include "gpu/restore.h"

#include "base/clock.h"
#include "gpu/discover.h"
#include "gpu/lease.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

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
    if (entry->memory_changed) entry->memory_changed = !retry(gpu_restore_memory, card, &entry->owner, error);
    if (entry->cap_changed)
        entry->cap_changed = !retry(gpu_restore_cap, card, &entry->owner, error) &&
                             gpu_read_settings(card).cap_w != entry->owner.cap_w;
    return !entry->clocks_changed && !entry->memory_changed && !entry->cap_changed;
}

bool restore_missed_cap(const journal_entry *entry, double cap_w) {
    return fabs(cap_w - entry->owner.cap_w) >= 1;
}

void restore_check_cap(gpu *card, const journal_entry *entry, const notifier *notes) {
    double cap_w = gpu_read_settings(card).cap_w;
    if (restore_missed_cap(entry, cap_w))
        notify(notes,
               "%s: the recorded cap of %.0f W is outside the card's range now; using the nearest, %.0f W",
               card->id, entry->owner.cap_w, cap_w);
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
    if (!journal_has_entry(state, card->id)) return true;
    if (!journal_read(path, &entry, error)) return false;
    if (entry.from_earlier_boot) return drop_stale(state, &entry, notes, error);
    bool had_cap = entry.cap_changed;
    if (!restore_entry(card, &entry, error)) return false;
    if (had_cap) restore_check_cap(card, &entry, notes);
    notify(notes, "%s: restored the owner's settings", card->id);
    return journal_remove(state, card->id, error);
}

typedef enum { NOT_OURS, STALE, RESTORED, IN_USE, FAILED, UNREADABLE } repair_outcome;

typedef struct {
    const char *state, *path;
    const restore_scope *scope;
    const notifier *notes;
    pthread_t thread;
    bool threaded;
    repair_outcome outcome;
    part_error error;
} repair_job;

static repair_outcome repair_card(repair_job *job, journal_entry *entry) {
    bool paused = job->scope->writer_is_paused;
    part_error *error = &job->error;
    if (!paused && lease_is_held(job->state, entry->card_id)) return IN_USE;
    gpu *card = gpu_open_by_id(entry->card_id, error);
    gpu_lease lease = {0};
    repair_outcome outcome = FAILED;
    if (card && !paused && !lease_take(&lease, job->state, card, error))
        outcome = error->kind == ERROR_BUSY ? IN_USE : FAILED;
    else if (card &&
             (paused ? restore_entry(card, entry, error) : restore_card(job->state, card, job->notes, error)))
        outcome = RESTORED;
    lease_end(&lease);
    gpu_close(card);
    if (outcome != FAILED) return outcome;
    error_prefix(error, "cannot restore %s: ", entry->card_id);
    error_append(error, ". The journal keeps its settings: run %s",
                 gpu_writes_forbidden()        ? "`part restore` without that variable"
                 : error->kind == ERROR_DENIED ? "`sudo part restore`"
                                               : "`part restore` when the card is back, or reboot");
    return FAILED;
}

static void *repair(void *context) {
    repair_job *job = context;
    const char *writer = job->scope->writer;
    journal_entry entry;
    if (!journal_read(job->path, &entry, &job->error))
        job->outcome = job->error.kind == ERROR_MISSING || writer ? NOT_OURS : UNREADABLE;
    else if (writer && strcmp(writer, entry.writer) != 0)
        job->outcome = NOT_OURS;
    else if (entry.from_earlier_boot)
        job->outcome = drop_stale(job->state, &entry, job->notes, &job->error) ? STALE : FAILED;
    else
        job->outcome = repair_card(job, &entry);
    return NULL;
}

restore_tally restore_all(const char *state, const restore_scope *scope, const notifier *notes,
                          part_error *error) {
    restore_tally tally = {0};
    glob_t paths = journal_list(state);
    repair_job *jobs = calloc(paths.gl_pathc + 1, sizeof *jobs);
    if (!jobs) tally.failed = !FAIL_MEMORY(error);
    /* All at once: a driver can take a good part of a second over one card. */
    for (size_t i = 0; jobs && i < paths.gl_pathc; i++) {
        jobs[i] = (repair_job){.state = state, .path = paths.gl_pathv[i], .scope = scope, .notes = notes};
        jobs[i].threaded = pthread_create(&jobs[i].thread, NULL, repair, &jobs[i]) == 0;
        if (!jobs[i].threaded) repair(&jobs[i]);
    }
    for (size_t i = 0; jobs && i < paths.gl_pathc; i++) {
        if (jobs[i].threaded) pthread_join(jobs[i].thread, NULL);
        repair_outcome outcome = jobs[i].outcome;
        tally.restored += outcome == RESTORED;
        tally.in_use += outcome == IN_USE;
        if (outcome < FAILED) continue;
        if (tally.failed++ == 0 || (outcome == UNREADABLE && !tally.unreadable)) *error = jobs[i].error;
        tally.unreadable |= outcome == UNREADABLE;
    }
    free(jobs);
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

/* Puts back what the journal says was changed. */
#ifndef PART_GPU_RESTORE_H
#define PART_GPU_RESTORE_H

#include "gpu/journal.h"

/* Clocks first, then the cap. Clears the entry's flag for each part that is back. */
bool restore_entry(gpu *card, journal_entry *entry, part_error *error);
/* Afterwards: whether the card, now at `cap_w`, did not take the very cap that was recorded. */
bool restore_missed_cap(const journal_entry *entry, double cap_w);
/* Says so if it did not. */
void restore_check_cap(gpu *card, const journal_entry *entry, const notifier *notes);

/* Repairs one open card, whose lease the caller holds, and removes its entry. */
bool restore_card(const char *state, gpu *card, const notifier *notes, part_error *error);

typedef struct {
    const char *writer;    /* only this run's entries; NULL for all */
    bool writer_is_paused; /* it still holds the leases and will go on: keep its entries */
} restore_scope;

typedef struct {
    int restored, in_use, failed;
    bool unreadable; /* among the failures is an entry that could not be read */
} restore_tally;

/* Goes through the whole journal, passing over cards that a live run holds. `error` is the first failure. */
restore_tally restore_all(const char *state, const restore_scope *scope, const notifier *notes,
                          part_error *error);

/* Changes nothing, but points out entries that no live run accounts for. */
void restore_remind(const char *state, const notifier *notes);

#endif

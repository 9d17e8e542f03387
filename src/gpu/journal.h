/* The restore journal: one file for each card that may differ from its owner's settings. */
#ifndef PART_GPU_JOURNAL_H
#define PART_GPU_JOURNAL_H

#include "gpu/gpu.h"

#include <glob.h>
#include <limits.h>

typedef struct {
    char card_id[GPU_ID_BYTES];
    char writer[48]; /* the run that made the entry */
    gpu_settings owner;
    bool cap_changed, clocks_changed, memory_changed; /* set before the change is attempted */
    bool from_earlier_boot;                           /* as read: the card has since forgotten its settings */
} journal_entry;

#define ROOT_STATE_FOLDER "/var/lib/part"

/* PART_STATE_DIR; else ROOT_STATE_FOLDER for root, and the XDG state folder for anyone else. */
bool state_folder(char path[PATH_MAX], part_error *error);
/* A card's file in one of the state's folders. */
void state_card_path(const char *state, const char *folder, const char *card_id, const char *extension,
                     char path[PATH_MAX]);

void journal_path(const char *state, const char *card_id, char path[PATH_MAX]);
bool journal_has_entry(const char *state, const char *card_id);
/* The paths of all entries; release them with globfree. */
glob_t journal_list(const char *state);

/* Fails if there is a journal that this user may not list. */
bool journal_check_readable(const char *state, part_error *error);

/* Fails if the disk is full or read-only. */
bool journal_check_room(const char *state, part_error *error);

/* On disk when it returns. */
bool journal_write(const char *state, const journal_entry *entry, part_error *error);
/* ERROR_MISSING if there is no such entry. */
bool journal_read(const char *path, journal_entry *entry, part_error *error);
bool journal_remove(const char *state, const char *card_id, part_error *error);

#endif

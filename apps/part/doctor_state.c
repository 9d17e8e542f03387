/* The state folder, and what runs have left in the journal. */
#include "doctor.h"

#include "base/text.h"
#include "gpu/journal.h"
#include "gpu/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A folder that is not there yet will be made in the nearest one that is. */
static void check_folder(const doctor_topic *topic, const char *state) {
    char nearest[PATH_MAX], inside[PATH_MAX + 2];
    TEXT_COPY(nearest, state);
    const char *folder = nearest;
    while (folder == nearest && access(folder, F_OK) != 0 && errno == ENOENT) folder = dirname(nearest);
    TEXT_FORMAT(inside, "%s/.", folder);
    if (faccessat(AT_FDCWD, inside, W_OK | X_OK, AT_EACCESS) == 0)
        doctor_found(topic, FOUND_OK, NULL, "%s%s", state,
                     strcmp(folder, state) == 0 ? "" : " will be made when needed");
    else
        doctor_found(topic, FOUND_BROKEN, "set PART_STATE_DIR to a folder that you can write",
                     "cannot write in %s: %s", folder, strerror(errno));
}

/* Returns how many findings it added. */
static int check_entries(const doctor_topic *topic, const char *state, bool is_roots) {
    int found = 0;
    glob_t paths = journal_list(state);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        journal_entry entry;
        part_error error;
        bool read = journal_read(paths.gl_pathv[i], &entry, &error);
        if (read ? entry.from_earlier_boot || lease_is_held(state, entry.card_id)
                 : error.kind == ERROR_MISSING)
            continue;
        found++;
        if (read)
            doctor_found(topic, FOUND_BROKEN, is_roots ? "run `sudo part restore`" : "run `part restore`",
                         "%s still has settings from a run that did not end cleanly", entry.card_id);
        else if (error.kind == ERROR_DENIED)
            doctor_found(topic, FOUND_UNKNOWN, "run `sudo part doctor`", "%s", error.message);
        else
            doctor_found_reason(topic, FOUND_BROKEN, error.message, NULL);
    }
    globfree(&paths);
    return found;
}

void doctor_check_state(json_t *findings) {
    doctor_topic folder = {findings, "state", "state folder", -1},
                 journal = {findings, "journal", "journal", -1};
    char state[PATH_MAX];
    part_error error;
    if (!state_folder(state, &error)) {
        doctor_found_reason(&folder, FOUND_BROKEN, error.message, NULL);
        return;
    }
    check_folder(&folder, state);
    if (!journal_check_readable(state, &error)) {
        doctor_found_reason(&journal, FOUND_UNKNOWN, error.message, NULL);
        return;
    }
    bool is_roots = strcmp(state, ROOT_STATE_FOLDER) == 0;
    int found = check_entries(&journal, state, is_roots);
    /* Runs under sudo, and partd, keep theirs there. */
    bool has_second = !is_roots && !getenv("PART_STATE_DIR");
    if (has_second && !journal_check_readable(ROOT_STATE_FOLDER, NULL))
        doctor_found(&journal, FOUND_UNKNOWN, "run `sudo part doctor`",
                     "only root may read the journal in " ROOT_STATE_FOLDER);
    else if (found + (has_second ? check_entries(&journal, ROOT_STATE_FOLDER, true) : 0) == 0)
        doctor_found(&journal, FOUND_OK, NULL, "no run has left a card changed");
}

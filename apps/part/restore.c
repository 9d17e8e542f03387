#include "gpu/restore.h"
#include "commands.h"
#include "common/options.h"
#include "output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An empty answer must not come from looking in the wrong place, or from not being allowed to look. */
static bool check_nothing_hidden(const char *state, part_error *error) {
    if (!journal_check_readable(state, error)) return false;
    if (getenv("PART_STATE_DIR") || strcmp(state, ROOT_STATE_FOLDER) == 0) return true;
    glob_t paths = journal_list(ROOT_STATE_FOLDER);
    size_t count = paths.gl_pathc;
    globfree(&paths);
    return count == 0 || FAIL(error, ERROR_DENIED,
                              "root's journal in %s has entries; run `sudo part restore`", ROOT_STATE_FOLDER);
}

int command_restore(int argc, char **argv) {
    bool json = false;
    const option_spec options[] = {{"json", NULL, "print the counts as JSON", .flag = &json}};
    const command_spec spec = {
        "part restore",
        "[OPTION]...",
        "Puts back the owner's settings on every card that the journal says was left changed.\n"
        "Cards that a live run is governing are left to it.",
        options,
        COUNT_OF(options),
        0,
        false};
    part_error error;
    char state[PATH_MAX];
    if (options_parse(&spec, argc, argv, &error) < 0 || !state_folder(state, &error))
        return fail_with(&error, EXIT_BAD_INPUT);
    restore_tally tally = restore_all(state, &(restore_scope){0}, &NOTES, &error);
    bool complete = tally.failed == 0 && check_nothing_hidden(state, &error);
    if (json)
        print_json(json_pack("{s:i, s:i, s:i}", "restored", tally.restored, "in_use", tally.in_use, "failed",
                             tally.failed));
    else if (tally.in_use > 0)
        printf("Left %d card%s to the run that is governing %s.\n", tally.in_use,
               tally.in_use == 1 ? "" : "s", tally.in_use == 1 ? "it" : "them");
    else if (complete && tally.restored == 0)
        printf("Nothing to restore.\n");
    if (tally.failed > 1) error_append(&error, " (and %d more like it)", tally.failed - 1);
    return complete ? EXIT_SUCCESS : fail_with(&error, EXIT_FAILED);
}

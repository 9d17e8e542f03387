#include "govern/custody.h"

#include "govern/guardian.h"
#include "gpu/restore.h"

#include <string.h>
#include <unistd.h>

/* Repairs what an earlier run left on any card. An entry that cannot be read could be any card's. */
static bool repair(const run_config *config, part_error *error) {
    part_error cause;
    restore_tally tally = restore_all(config->state, &(restore_scope){0}, &config->notes, &cause);
    if (tally.unreadable) return FAIL(error, cause.kind, "%s", cause.message);
    if (tally.failed) notify(&config->notes, "%s", cause.message);
    return true;
}

/* False only if partd is there and will not have a run that needs it. */
static bool join_partd(gpu_roster *roster, part_error *error) {
    const run_config *config = roster->config;
    if (config->kind == RUN_RECORD) return true;
    const char *slash = strrchr(config->program[0], '/'), *file_name = slash ? slash + 1 : config->program[0];
    tenancy_terms terms = {config->name ? config->name : file_name, config->priority, config->notes};
    part_error cause;
    roster->tenancy = tenancy_open(&terms, &cause);
    if (roster->tenancy || !config->apply || cause.kind == ERROR_MISSING) return true;
    if (cause.kind != ERROR_LOST) return FAIL(error, cause.kind, "%s", cause.message);
    notify(&config->notes, "%s; working alone", cause.message);
    return true;
}

bool custody_begin(gpu_roster *roster, int *guardian, part_error *error) {
    const run_config *config = roster->config;
    if (!join_partd(roster, error)) return false;
    if (roster->tenancy) return !config->apply || roster_claim(roster, error);
    if (!config->apply) {
        restore_remind(config->state, &config->notes);
        return true;
    }
    if (!repair(config, error)) return false;
    *guardian = guardian_start(config->state, roster->writer, error);
    return *guardian >= 0 && roster_claim(roster, error);
}

guardian_news custody_hear_guardian(gpu_roster *roster, int *guardian, part_error *error) {
    char byte;
    if (read(*guardian, &byte, 1) == 1) {
        for (int i = 0; i < roster->count; i++) station_doubt(roster->entries[i].station);
        return GUARDIAN_RESTORED;
    }
    close(*guardian);
    *guardian = guardian_start(roster->config->state, roster->writer, error);
    return *guardian >= 0 ? GUARDIAN_REPLACED : GUARDIAN_LOST;
}

/* The sweep on disk, and the trials in it that belong to this command on these cards. */
#ifndef PART_TUNE_LOGBOOK_H
#define PART_TUNE_LOGBOOK_H

#include "govern/roster.h"
#include "tune/host.h"
#include "tune/series.h"
#include "tune/throughput.h"

#include <stdint.h>

/* Equal for runs whose trials may be pooled: the same command, programs and scripts, folder, source of
 * throughput and host, and the same cards in use under the same limits of their owner's. */
uint32_t logbook_recipe(const gpu_roster *roster, const throughput_source *source, const host_facts *host);

typedef struct {
    char path[PATH_MAX]; /* "" to keep the trials in memory only */
    char workload[128], recipe[16];
    sweep_writer writer;
    bool writing;
    bool varies[LIMIT_KINDS]; /* earlier trials that set another control are passed over */
    bool retries;             /* and so are earlier failures */
    series_set *set;
    const sweep_series *series; /* NULL before the first trial */
    int row_count;
    double run_s, default_run_s; /* sums over the runs that went well */
    int runs, default_runs;
    const char *gpu, *host; /* of the rows that are this sweep's */
} tune_logbook;

/* Takes a logbook with its path, workload, recipe and what to pass over filled in, and locks the file. If
 * `fresh`, one that exists is first moved aside, and `notes` hears where. Close it even on failure. */
bool logbook_open(tune_logbook *book, const tune_objective *objective, bool fresh, const notifier *notes,
                  part_error *error);
/* Takes up the trials that the file has for this model of card and host. Fails if they are another command's.
 */
bool logbook_resume(tune_logbook *book, const char *model, const char *host, part_error *error);
bool logbook_add(tune_logbook *book, const sweep_row *row, part_error *error);
/* Lets go of the file; `series` lasts until logbook_free. */
void logbook_close(tune_logbook *book);
void logbook_free(tune_logbook *book);

#endif

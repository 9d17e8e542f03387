/* Rows of a sweep from whatever a user names: sweeps, HEPscore reports, and folders of either. */
#ifndef PART_TUNE_SOURCES_H
#define PART_TUNE_SOURCES_H

#include "formats/sweep.h"

#include <stddef.h>

typedef struct {
    /* Called for each file that is used, before its rows. */
    bool (*file)(void *context, const char *path, part_error *error);
    sweep_visitor *row;
    void *context;
    bool allow_failed; /* a failed report marks its setting unstable, rather than being an error */
    const notifier *notes;
    double default_cap_w; /* what a cap in per cent is of, or UNKNOWN */
} source_reader;

bool sources_read(char *const *paths, int count, const source_reader *reader, part_error *error);

/* Whether it is named like a table, or holds a report. */
bool looks_like_source(const char *path);
bool has_extension(const char *path, const char *extension);

/* For sources.c: reads those of `paths` that are reports, with the settings files among them; `used` is how
 * many reports there were. If `must_be_reports`, other JSON is an error, unless PART wrote it. */
bool reports_read(char *const *paths, size_t count, bool must_be_reports, const source_reader *reader,
                  int *used, part_error *error);
bool is_settings_file(const char *path);

#endif

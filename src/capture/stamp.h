/* A log's timestamps, as nvidia-smi or a spreadsheet wrote them. Only their differences count. */
#ifndef PART_CAPTURE_STAMP_H
#define PART_CAPTURE_STAMP_H

#include <stdbool.h>

/* Starts as all zeros. */
typedef struct {
    long date; /* the last that began with its year, as YYYYMMDD */
    double date_s, first_s, last_s, wrapped_s;
    bool has_first;
} stamp_reader;

/* Takes "[DATE ]H:MM:SS[.F][ AM]" and "MM:SS.F"; anything else is UNKNOWN. A date that does not begin with
 * its year is ambiguous, so there a time that falls back is taken for the next day's, unless a new GPU
 * begins at the log's first time: then the log was sorted by GPU. */
double stamp_read_s(stamp_reader *reader, const char *text, bool is_new_gpu);

#endif

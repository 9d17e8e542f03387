/* A log's timestamps, as nvidia-smi or a spreadsheet wrote them. Only their differences count. */
#ifndef PART_CAPTURE_STAMP_H
#define PART_CAPTURE_STAMP_H

/* Starts as all zeros. */
typedef struct {
    long date; /* the last that began with its year, as YYYYMMDD */
    double date_s, last_s, wrapped_s;
} stamp_reader;

/* Takes "[DATE ]H:MM:SS[.F][ AM]" and "MM:SS.F"; anything else is UNKNOWN. A date that does not begin with
 * its year is ambiguous, so there a time that falls back is taken for the next day's. */
double stamp_read_s(stamp_reader *reader, const char *text);

#endif

/* `nvidia-smi dmon`. Its header may come anywhere and may change, and other text may lie between its tables.
 */
#ifndef PART_CAPTURE_DMON_H
#define PART_CAPTURE_DMON_H

#include "capture/intake.h"

enum { DMON_LINE_BYTES = 1024, DMON_FIELDS = 7 };

/* Starts with `intake` set, and the rest zero. */
typedef struct {
    capture_intake *intake;
    int columns[DMON_FIELDS], column_count; /* the count is 0 before the first header */
    bool is_interrupted; /* by other text, after which only a row that fits the header is one */
    char line[DMON_LINE_BYTES];
    size_t line_bytes; /* may be more than `line` holds */
    int line_number;
    size_t last_digits; /* in the last value of the row before */
} dmon_reader;

bool dmon_is_in(const char *text, size_t size);
/* Errors name the file and the line. */
bool dmon_feed(dmon_reader *reader, const char *text, size_t size, part_error *error);
bool dmon_finish(dmon_reader *reader, part_error *error);

#endif

/* The columns of a sweep, which its reader and its writer share. */
#ifndef PART_FORMATS_SWEEP_COLUMNS_H
#define PART_FORMATS_SWEEP_COLUMNS_H

#include "formats/sweep.h"

#define SWEEP_TITLE "# PART sweep"
enum { SWEEP_VERSION = 1 };

typedef enum {
    COLUMN_TEXT,
    COLUMN_SETTING,
    COLUMN_RESULT,
    COLUMN_CONDITION, /* of the card or the host, during the trial */
} sweep_column_kind;

typedef struct {
    const char *name;
    size_t offset; /* in a sweep_row */
    sweep_column_kind kind;
    const char *unit;
    double low, high;
} sweep_column;

/* After these comes `status`. It is last, so that a line that has it is known to be whole. */
enum { SWEEP_COLUMN_COUNT = 23 };
extern const sweep_column SWEEP_COLUMNS[SWEEP_COLUMN_COUNT];

/* Unknown passes. */
bool sweep_column_check(const sweep_column *column, double value, part_error *error);

#endif

/* What the text in a table's cell means. */
#ifndef PART_FORMATS_CELL_H
#define PART_FORMATS_CELL_H

#include "base/error.h"

/* Starts with the delimiter set, and the rest zero. */
typedef struct {
    char delimiter;
    char decimal_mark;   /* the one that the table has used so far, or 0 */
    bool is_mark_proven; /* some number had it where no thousands could be marked */
    part_error doubt;    /* the first reason to think that it marks thousands */
} cell_style;

/* The last numbers in a column that were like 900, and like 1.150. Starts as all zeros. */
typedef struct {
    const char *name;
    double hundreds, marked;
} cell_column;

/* Whether it is empty, or one of the many ways to say "not available". */
bool cell_is_missing(const char *cell);
/* UNKNOWN if it is missing. `unit`, which may be NULL, may follow the number. */
bool cell_read_number(cell_style *style, cell_column *column, const char *cell, const char *unit,
                      double *value, part_error *error);

#endif

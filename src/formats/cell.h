/* What the text in a table's cell means. */
#ifndef PART_FORMATS_CELL_H
#define PART_FORMATS_CELL_H

#include "base/error.h"

typedef struct {
    char delimiter;
    char decimal_mark; /* the one that the table has used so far, or 0 */
} cell_style;

/* Whether it is empty, or one of the many ways to say "not available". */
bool cell_is_missing(const char *cell);
/* UNKNOWN if it is missing. `unit`, which may be NULL, may follow the number. Errors name the `column`. */
bool cell_read_number(cell_style *style, const char *cell, const char *column, const char *unit,
                      double *value, part_error *error);

#endif

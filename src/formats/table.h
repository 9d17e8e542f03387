/* Delimited text, as tools and spreadsheets save it: commas, semicolons or tabs; UTF-8 or UTF-16; any
 * line ending; titles above the header; blank rows and # comments. */
#ifndef PART_FORMATS_TABLE_H
#define PART_FORMATS_TABLE_H

#include "base/error.h"

#include <stddef.h>

enum { TABLE_LIMIT_BYTES = 1 << 30, TABLE_MAX_COLUMNS = 512, TABLE_HEADER_LINES = 100 };

typedef struct table_row table_row;

typedef struct {
    const char *key_column; /* the header is the first row that names this column */
    /* Optional: sees each row above the header, its cells joined by ", ". */
    bool (*title)(void *context, const char *text, part_error *error);
    bool (*row)(void *context, const table_row *row, part_error *error);
    void *context;
    /* Optional, in place of `key_column`: the name of a column of this row if it is a header, else NULL. */
    const char *(*find_key)(void *context, const table_row *row);
    bool (*header)(void *context, const table_row *row, part_error *error); /* optional */
    /* Optional. While it points to true, a last line that has no line ending and is in error is passed over.
     */
    const bool *may_be_torn;
    /* Optional. A last line without an ending that looks cut short is passed over, and sets it. Without
     * `may_be_torn`, so is one that is in error. */
    bool *cut_off;
    /* Optional: a column of names. Where it comes first, a row with a number under the key is no comment. */
    const char *name_column;
} table_reader;

/* Errors, the callbacks' too, name the file and the line. */
bool table_read(const char *path, const table_reader *reader, part_error *error);

/* Says what `cut_off` stands for. */
void table_tell_cut_off(const char *path, const notifier *notes);

/* The same in steps, for text from text_file_stream. Once begun, a table is ended even after a failure. */
table_row *table_begin(const char *path, const table_reader *reader, part_error *error);
bool table_feed(void *table, const char *text, size_t size, part_error *error);
bool table_end(table_row *table, bool is_fed);

/* For `find_key`. */
bool table_has_cell(const table_row *row, const char *name);

int table_line(const table_row *row);
bool table_has_column(const table_row *row, const char *column);
/* Column names match whatever their case, spacing and punctuation. "" if the cell is absent. */
const char *table_text(const table_row *row, const char *column);
/* Unknown for an empty or N/A cell. Takes a decimal comma, and `unit` (may be NULL) after the number. */
bool table_number(const table_row *row, const char *column, const char *unit, double *value,
                  part_error *error);

/* For long tables: find each column once, then read its cells by number. -1 is a column that is not there. */
bool table_find_column(const table_row *row, const char *column, int *index, part_error *error);
const char *table_text_at(const table_row *row, int index);
bool table_number_at(const table_row *row, int index, const char *unit, double *value, part_error *error);

#endif

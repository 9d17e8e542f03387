#include "formats/table.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/encoding.h"

#include <csv.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { CELL_BYTES = 128 }; /* longer cells are cut: no name or number is that long */

typedef struct {
    char text[TABLE_MAX_COLUMNS][CELL_BYTES];
    int count; /* up to the last cell that is not empty */
    int seen;
} cell_list;

struct table_row {
    cell_list header, cells;
    int line, header_line;
    const table_reader *reader;
    bool searching, failed;
    char delimiter;
    char *decimal_mark; /* the one that the table has used so far, or 0 */
    part_error *error;
};

static bool same_name(const char *left, const char *right) {
    for (;; left++, right++) {
        while (*left && !isalnum((unsigned char)*left)) left++;
        while (*right && !isalnum((unsigned char)*right)) right++;
        if (tolower((unsigned char)*left) != tolower((unsigned char)*right)) return false;
        if (!*left) return true;
    }
}

static int find_column(const cell_list *header, const char *name, int from) {
    for (int i = from; i < header->count; i++)
        if (same_name(header->text[i], name)) return i;
    return -1;
}

static void on_cell(void *data, size_t length, void *context) {
    cell_list *cells = &((table_row *)context)->cells;
    if (cells->seen++ >= TABLE_MAX_COLUMNS) return;
    char *text = cells->text[cells->seen - 1];
    if (length >= CELL_BYTES) length = CELL_BYTES - 1;
    if (length > 0) memcpy(text, data, length);
    text[length] = '\0';
    const char *trimmed = text_trim(text);
    memmove(text, trimmed, strlen(trimmed) + 1);
    text_make_printable(text);
    if (*text) cells->count = cells->seen;
}

static bool take_title(const table_row *row) {
    char title[4 * CELL_BYTES] = "";
    for (int i = 0; i < row->cells.count; i++) {
        size_t used = strlen(title);
        text_format(title + used, sizeof title - used, "%s%s", i ? ", " : "", row->cells.text[i]);
    }
    return row->reader->title(row->reader->context, title, row->error);
}

static bool take_row(table_row *row) {
    const table_reader *reader = row->reader;
    const cell_list *cells = &row->cells;
    if (cells->seen > TABLE_MAX_COLUMNS)
        return FAIL(row->error, ERROR_INVALID, "over the limit of %d columns", TABLE_MAX_COLUMNS);
    if (cells->count == 0) return true;
    const char *key_column = reader->key_column;
    if (reader->other_key_column && find_column(cells, key_column, 0) < 0)
        key_column = reader->other_key_column;
    int key = find_column(cells, key_column, 0);
    if (!row->header_line && key >= 0) {
        row->header = *cells;
        row->header_line = row->line;
        return find_column(cells, key_column, key + 1) < 0 ||
               FAIL(row->error, ERROR_INVALID, "two columns are named %s; keep one", key_column);
    }
    if (row->searching) return true;
    if (!row->header_line) return !reader->title || take_title(row);
    if (cells->text[0][0] == '#' || key >= 0) return true; /* joined files repeat their header */
    if (cells->count > row->header.count)
        return FAIL(row->error, ERROR_INVALID,
                    "%d cells under a header of %d; with decimal commas, separate cells by semicolons",
                    cells->count, row->header.count);
    return reader->row(reader->context, row, row->error);
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    table_row *row = context;
    row->failed = row->failed || !take_row(row);
    row->cells.count = row->cells.seen = 0;
}

static bool parse(table_row *row, const char *text, char delimiter) {
    struct csv_parser parser;
    if (csv_init(&parser, 0) != 0) return FAIL_MEMORY(row->error);
    csv_set_delim(&parser, (unsigned char)delimiter);
    row->line = row->header_line = row->cells.count = row->cells.seen = 0;
    row->failed = false;
    row->delimiter = delimiter;
    while (*text && !row->failed &&
           !(row->searching && (row->header_line || row->line == TABLE_HEADER_LINES))) {
        size_t length = strcspn(text, "\n");
        row->line++;
        if (csv_parse(&parser, text, length, on_cell, on_row, row) != length ||
            csv_parse(&parser, "\n", 1, on_cell, on_row, row) != 1)
            row->failed = !FAIL(row->error, ERROR_INVALID, "%s", csv_strerror(csv_error(&parser)));
        text += length + (text[length] != '\0');
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI); /* lenient within lines, but not about their end */
    if (!row->failed && !row->searching && csv_fini(&parser, on_cell, on_row, row) != 0)
        row->failed = !FAIL(row->error, ERROR_INVALID, "a quotation mark is never closed");
    csv_free(&parser);
    return !row->failed;
}

/* The delimiter that splits the header into most columns, or 0 if there is no header. With a single
 * column it is the semicolon, which leaves decimal commas whole. */
static char choose_delimiter(table_row *row, const char *text) {
    char best = 0;
    int most = 0;
    row->searching = true;
    for (const char *delimiter = ";\t,"; *delimiter; delimiter++) {
        parse(row, text, *delimiter);
        if (!row->header_line || row->header.seen <= most) continue;
        best = *delimiter;
        most = row->header.seen;
    }
    row->searching = false;
    return best;
}

bool table_read(const char *path, const table_reader *reader, part_error *error) {
    char *text = text_file_read(path, TABLE_LIMIT_BYTES, "save it as CSV", error);
    if (!text) return false;
    table_row *row = calloc(1, sizeof *row);
    bool read = row || FAIL_MEMORY(error);
    if (read) {
        char decimal_mark = 0;
        row->decimal_mark = &decimal_mark;
        row->reader = reader;
        row->error = error;
        char delimiter = choose_delimiter(row, text);
        read = delimiter && parse(row, text, delimiter);
        if (!delimiter)
            error_set(error, ERROR_INVALID, "%s has no column named %s in its first %d lines", path,
                      reader->key_column, TABLE_HEADER_LINES);
        else if (!read)
            error_prefix(error, "%s, line %d: ", path, row->line);
    }
    free(row);
    free(text);
    return read;
}

bool table_has_column(const table_row *row, const char *column) {
    return find_column(&row->header, column, 0) >= 0;
}

const char *table_text(const table_row *row, const char *column) {
    int index = find_column(&row->header, column, 0);
    return index >= 0 && index < row->cells.count ? row->cells.text[index] : "";
}

static bool is_missing(const char *cell) {
    static const char *const SPELLINGS[] = {"", "-", "N/A", "[N/A]", "#N/A", "NA", "NaN", "null"};
    for (int i = 0; i < COUNT_OF(SPELLINGS); i++)
        if (strcasecmp(cell, SPELLINGS[i]) == 0) return true;
    return false;
}

bool table_number(const table_row *row, const char *column, const char *unit, double *value,
                  part_error *error) {
    const char *cell = table_text(row, column);
    *value = UNKNOWN;
    if (is_missing(cell)) return true;
    char number[CELL_BYTES];
    TEXT_COPY(number, cell);
    size_t length = strlen(number), unit_length = unit ? strlen(unit) : 0;
    if (unit && length > unit_length && strcasecmp(number + length - unit_length, unit) == 0)
        number[length - unit_length] = '\0';
    char *comma = strchr(number, ',');
    char mark = comma ? ',' : strchr(number, '.') ? '.' : 0;
    bool may_group = comma && row->delimiter == ',' && strspn(comma + 1, "0123456789") == 3;
    if (may_group || (mark && *row->decimal_mark && mark != *row->decimal_mark))
        return FAIL(error, ERROR_INVALID,
                    "%s is '%s', where '%c' could mark decimals or thousands; write every number with a "
                    "decimal point and no grouping",
                    column, cell, mark);
    if (mark) *row->decimal_mark = mark;
    if (comma) *comma = '.';
    return text_to_number(text_trim(number), value) ||
           FAIL(error, ERROR_INVALID, "%s is '%s', which is not a plain number", column, cell);
}

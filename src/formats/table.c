#include "formats/table.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/encoding.h"

#include <csv.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { ROW_BYTES = 1 << 20, EXACT_DIGITS = 15 };

typedef struct {
    int starts[TABLE_MAX_COLUMNS]; /* in `text` */
    int count;                     /* up to the last cell that is not empty */
    int seen, used_bytes;
    char text[ROW_BYTES + TABLE_MAX_COLUMNS];
} cell_list;

struct table_row {
    cell_list header, cells;
    const char *path;
    const table_reader *reader;
    struct csv_parser parser;
    int line, header_line, key;
    size_t row_bytes;
    bool in_line, searching, failed;
    char delimiter;
    char *decimal_mark; /* the one that the table has used so far, or 0 */
    part_error *error;
};

static const char *cell_at(const cell_list *cells, int index) {
    return index >= 0 && index < cells->count ? cells->text + cells->starts[index] : "";
}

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
        if (same_name(cell_at(header, i), name)) return i;
    return -1;
}

static void on_cell(void *data, size_t length, void *context) {
    cell_list *cells = &((table_row *)context)->cells;
    if (cells->seen++ >= TABLE_MAX_COLUMNS) return;
    const unsigned char *bytes = data;
    while (length > 0 && isspace(bytes[length - 1])) length--;
    for (; length > 0 && isspace(*bytes); length--) bytes++;
    char *text = cells->text + cells->used_bytes;
    for (size_t i = 0; i < length; i++) text[i] = iscntrl(bytes[i]) ? '?' : (char)bytes[i];
    text[length] = '\0';
    cells->starts[cells->seen - 1] = cells->used_bytes;
    cells->used_bytes += (int)length + 1;
    if (length > 0) cells->count = cells->seen;
}

static bool take_title(const table_row *row) {
    char title[512] = "";
    for (int i = 0; i < row->cells.count; i++) {
        size_t used = strlen(title);
        text_format(title + used, sizeof title - used, "%s%s", i ? ", " : "", cell_at(&row->cells, i));
    }
    return row->reader->title(row->reader->context, title, row->error);
}

static bool take_header_or_title(table_row *row) {
    const table_reader *reader = row->reader;
    const char *key_column = reader->key_column;
    if (reader->other_key_column && find_column(&row->cells, key_column, 0) < 0)
        key_column = reader->other_key_column;
    if (find_column(&row->cells, key_column, 0) < 0)
        return row->searching || !reader->title || take_title(row);
    memcpy(&row->header, &row->cells, offsetof(cell_list, text) + (size_t)row->cells.used_bytes);
    row->header_line = row->line;
    return table_find_column(row, key_column, &row->key, row->error) &&
           (row->searching || !reader->header || reader->header(reader->context, row, row->error));
}

/* Joined files repeat their header. */
static bool check_repeated_header(const table_row *row) {
    for (int i = 0; i < row->cells.count; i++)
        if (!same_name(cell_at(&row->cells, i), cell_at(&row->header, i)))
            return FAIL(row->error, ERROR_INVALID,
                        "a second header, whose column %d is not that of line %d; keep the files apart",
                        i + 1, row->header_line);
    return true;
}

/* A spreadsheet's errors, such as #N/A, #DIV/0! and #NAME?, and the ### of a narrow column, are values. */
static bool is_comment(const cell_list *cells) {
    const char *first = cell_at(cells, 0);
    if (*first != '#') return false;
    if (first[strspn(first, "#")] == '\0') return cells->count == 1 || !first[1];
    if (strpbrk(first, "abcdefghijklmnopqrstuvwxyz ")) return true;
    return strcmp(first, "#N/A") != 0 && !strchr("!?", first[strlen(first) - 1]);
}

static bool take_row(table_row *row) {
    const cell_list *cells = &row->cells;
    if (cells->seen > TABLE_MAX_COLUMNS)
        return FAIL(row->error, ERROR_INVALID, "over the limit of %d columns", TABLE_MAX_COLUMNS);
    if (cells->count == 0) return true;
    if (!row->header_line) return take_header_or_title(row);
    if (is_comment(cells)) return true;
    if (same_name(cell_at(cells, row->key), cell_at(&row->header, row->key)))
        return check_repeated_header(row);
    if (cells->count > row->header.count)
        return FAIL(row->error, ERROR_INVALID,
                    "%d cells under a header of %d; with decimal commas, separate cells by semicolons",
                    cells->count, row->header.count);
    return row->reader->row(row->reader->context, row, row->error);
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    table_row *row = context;
    row->failed = row->failed || !take_row(row);
    row->row_bytes = row->cells.count = row->cells.seen = row->cells.used_bytes = 0;
}

static void restart(table_row *row, char delimiter) {
    csv_free(&row->parser);
    csv_init(&row->parser, CSV_REPALL_NL);
    csv_set_delim(&row->parser, (unsigned char)delimiter);
    row->row_bytes = row->line = row->header_line = 0;
    row->cells.count = row->cells.seen = row->cells.used_bytes = 0;
    row->failed = row->in_line = false;
    row->delimiter = delimiter;
}

static void parse(table_row *row, const char *text, size_t size) {
    for (const char *end = text + size; text < end && !row->failed;) {
        if (row->searching && (row->header_line || row->line == TABLE_HEADER_LINES)) return;
        const char *line_end = memchr(text, '\n', (size_t)(end - text));
        size_t length = (size_t)((line_end ? line_end + 1 : end) - text);
        row->line += !row->in_line;
        row->in_line = !line_end;
        row->row_bytes += length;
        if (row->row_bytes > ROW_BYTES)
            row->failed =
                !FAIL(row->error, ERROR_INVALID,
                      "a row of over %d bytes; perhaps a quotation mark is never closed", ROW_BYTES);
        else if (csv_parse(&row->parser, text, length, on_cell, on_row, row) != length)
            row->failed = !FAIL(row->error, ERROR_INVALID, "%s", csv_strerror(csv_error(&row->parser)));
        text += length;
    }
}

static void finish(table_row *row) {
    if (row->failed) return;
    csv_set_opts(&row->parser, CSV_STRICT | CSV_STRICT_FINI); /* lenient within lines, but not at the end */
    if (csv_fini(&row->parser, on_cell, on_row, row) != 0)
        row->failed = !FAIL(row->error, ERROR_INVALID, "a quotation mark is never closed");
}

/* The delimiter that splits the header into most columns, or 0 if there is no header. With a single
 * column it is the semicolon, which leaves decimal commas whole. */
static char choose_delimiter(table_row *row, const char *text, size_t size) {
    char best = 0;
    int most = 0;
    row->searching = true;
    for (const char *delimiter = ";\t,"; *delimiter; delimiter++) {
        restart(row, *delimiter);
        parse(row, text, size);
        if (row->in_line) finish(row);
        if (!row->header_line || row->header.seen <= most) continue;
        best = *delimiter;
        most = row->header.seen;
    }
    row->searching = false;
    return best;
}

static bool on_piece(void *context, const char *text, size_t size, part_error *error) {
    table_row *row = context;
    if (!row->delimiter) restart(row, choose_delimiter(row, text, size));
    if (!row->delimiter)
        return FAIL(error, ERROR_INVALID, "%s has no column named %s in its first %d lines", row->path,
                    row->reader->key_column, TABLE_HEADER_LINES);
    parse(row, text, size);
    return !row->failed;
}

bool table_read(const char *path, const table_reader *reader, part_error *error) {
    table_row *row = calloc(1, sizeof *row);
    if (!row) return FAIL_MEMORY(error);
    char decimal_mark = 0;
    row->decimal_mark = &decimal_mark;
    row->path = path;
    row->reader = reader;
    row->error = error;
    bool read = text_file_stream(path, TABLE_LIMIT_BYTES, "save it as CSV", on_piece, row, error);
    if (read) finish(row);
    if (read && row->in_line && reader->may_be_torn && *reader->may_be_torn) row->failed = false;
    if (row->failed) error_prefix(error, "%s, line %d: ", path, row->line);
    read = read && !row->failed;
    csv_free(&row->parser);
    free(row);
    return read;
}

bool table_find_column(const table_row *row, const char *column, int *index, part_error *error) {
    *index = find_column(&row->header, column, 0);
    return *index < 0 || find_column(&row->header, column, *index + 1) < 0 ||
           FAIL(error, ERROR_INVALID, "two columns are named %s; keep one", column);
}

int table_line(const table_row *row) { return row->line; }

bool table_has_column(const table_row *row, const char *column) {
    return find_column(&row->header, column, 0) >= 0;
}

const char *table_text_at(const table_row *row, int index) { return cell_at(&row->cells, index); }

const char *table_text(const table_row *row, const char *column) {
    return table_text_at(row, find_column(&row->header, column, 0));
}

static bool is_missing(const char *cell) {
    static const char *const SPELLINGS[] = {"", "-", "N/A", "[N/A]", "#N/A", "NA", "NaN", "null"};
    for (int i = 0; i < COUNT_OF(SPELLINGS); i++)
        if (strcasecmp(cell, SPELLINGS[i]) == 0) return true;
    return false;
}

/* Most cells are a few digits and a point. Dividing two exact integers gives what strtod would, sooner. */
static bool read_plain_number(const table_row *row, const char *cell, double *value) {
    long long digits = 0, scale = 0;
    int count = 0;
    for (; *cell; cell++) {
        if (*cell == '.' && !scale && *row->decimal_mark == '.') {
            scale = 1;
            continue;
        }
        if (*cell < '0' || *cell > '9' || ++count > EXACT_DIGITS) return false;
        digits = 10 * digits + (*cell - '0');
        scale *= 10;
    }
    if (count > 0) *value = (double)digits / (double)(scale ? scale : 1);
    return count > 0;
}

static bool read_number(const table_row *row, const char *cell, const char *column, const char *unit,
                        double *value, part_error *error) {
    *value = UNKNOWN;
    if (read_plain_number(row, cell, value) || is_missing(cell)) return true;
    char number[128];
    size_t length = strlen(cell), unit_length = unit ? strlen(unit) : 0;
    if (length >= sizeof number)
        return FAIL(error, ERROR_INVALID, "%s is '%.40s...', which is not a plain number", column, cell);
    memcpy(number, cell, length + 1);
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

bool table_number_at(const table_row *row, int index, const char *unit, double *value, part_error *error) {
    return read_number(row, table_text_at(row, index), cell_at(&row->header, index), unit, value, error);
}

bool table_number(const table_row *row, const char *column, const char *unit, double *value,
                  part_error *error) {
    return read_number(row, table_text(row, column), column, unit, value, error);
}

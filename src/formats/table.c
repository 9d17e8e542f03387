#include "formats/table.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/cell.h"
#include "formats/encoding.h"

#include <csv.h>
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_BYTES = 1 << 20 };

typedef struct {
    int starts[TABLE_MAX_COLUMNS]; /* in `text` */
    int count;                     /* up to the last cell that is not empty */
    int seen, used_bytes;
    char text[ROW_BYTES + TABLE_MAX_COLUMNS];
} cell_list;

typedef struct {
    cell_style style;
    cell_column columns[TABLE_MAX_COLUMNS];
    int doubted_line;
} table_habits;

struct table_row {
    cell_list header, cells;
    const char *path;
    const table_reader *reader;
    struct csv_parser parser;
    int line, header_line, key;
    int namesake_line; /* of a title that is a column's name, and so looks like a header of one column */
    size_t row_bytes;
    bool in_line, searching, is_search_over, failed;
    bool is_ending, has_rows;
    int last_seen, last_whole_digits; /* of the row before: its cells, and the digits before its last cell's
                                         decimal mark */
    table_habits own, *habits;        /* which reading a cell of a constant row may change */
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

static bool is_control(char byte) { return (unsigned char)byte < ' ' || byte == 0x7f; }

/* Trims and ends the cell in place, and returns its new start. */
static inline char *tidy_cell(char *start, char *stop, bool may_have_controls) {
    while (start < stop && is_space(*start)) start++;
    while (stop > start && is_space(stop[-1])) stop--;
    for (char *each = start; may_have_controls && each < stop; each++)
        if (is_control(*each)) *each = '?';
    *stop = '\0';
    return start;
}

static void on_cell(void *data, size_t length, void *context) {
    cell_list *cells = &((table_row *)context)->cells;
    if (cells->seen++ >= TABLE_MAX_COLUMNS) return;
    char *copy = cells->text + cells->used_bytes, *text = tidy_cell(copy, mempcpy(copy, data, length), true);
    cells->starts[cells->seen - 1] = (int)(text - cells->text);
    cells->used_bytes += (int)length + 1;
    if (*text) cells->count = cells->seen;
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
    if (row->line == row->namesake_line) return !reader->title || take_title(row);
    const char *key_column = reader->find_key ? reader->find_key(reader->context, row) : reader->key_column;
    if (!key_column || find_column(&row->cells, key_column, 0) < 0)
        return row->searching || !reader->title || take_title(row);
    memcpy(&row->header, &row->cells, offsetof(cell_list, text) + (size_t)row->cells.used_bytes);
    row->header_line = row->line;
    row->last_seen = row->header.count;
    return table_find_column(row, key_column, &row->key, row->error) &&
           (row->searching || !reader->header || reader->header(reader->context, row, row->error));
}

/* A header of one column was a title if a wider header, and not a comment, follows it at once. */
static bool search_row(table_row *row) {
    int earlier_line = row->header_line;
    bool may_be_header = !earlier_line || (row->cells.count > 1 && *cell_at(&row->cells, 0) != '#');
    bool is_taken = !may_be_header || take_header_or_title(row);
    if (row->header_line != earlier_line) row->namesake_line = earlier_line;
    row->is_search_over = earlier_line || (row->header_line && row->header.count > 1);
    return is_taken;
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
static bool is_comment(const table_row *row) {
    const cell_list *cells = &row->cells;
    const char *first = cell_at(cells, 0), *name_column = row->reader->name_column;
    if (*first != '#') return false;
    if (name_column && same_name(cell_at(&row->header, 0), name_column) &&
        is_digit(*cell_at(cells, row->key)))
        return false;
    if (first[strspn(first, "#")] == '\0') return cells->count == 1 || !first[1];
    if (strpbrk(first, "abcdefghijklmnopqrstuvwxyz ")) return true;
    return strcmp(first, "#N/A") != 0 && !strchr("!?", first[strlen(first) - 1]);
}

/* An editor that drops the last line's ending leaves its cells whole. A cut leaves fewer than in the row
 * before, or a last number without its unit, or without its decimals and with fewer digits (two fewer, if it
 * never had any). */
static bool looks_cut_short(table_row *row) {
    const char *last = row->cells.text + row->cells.starts[row->cells.seen - 1];
    int digits = 0;
    while (is_digit(last[digits])) digits++;
    bool is_short = row->cells.seen < row->last_seen ||
                    (row->cells.seen == row->last_seen && !last[digits] && digits < row->last_whole_digits);
    row->last_seen = row->cells.seen;
    bool has_unit = digits > 0 && strchr(last, ' ');
    row->last_whole_digits = has_unit                                     ? INT_MAX
                             : last[digits] == '.' || last[digits] == ',' ? digits
                                                                          : digits - 1;
    return row->is_ending && is_short;
}

static bool take_row(table_row *row) {
    const cell_list *cells = &row->cells;
    if (cells->seen > TABLE_MAX_COLUMNS)
        return FAIL(row->error, ERROR_INVALID, "over the limit of %d columns", TABLE_MAX_COLUMNS);
    if (cells->count == 0) return true;
    if (row->searching) return row->is_search_over || search_row(row);
    if (!row->header_line) return take_header_or_title(row);
    if (is_comment(row)) return true;
    if (same_name(cell_at(cells, row->key), cell_at(&row->header, row->key)))
        return check_repeated_header(row);
    if (cells->count > row->header.count)
        return FAIL(row->error, ERROR_INVALID,
                    "%d cells under a header of %d; with decimal commas, separate cells by semicolons",
                    cells->count, row->header.count);
    bool *cut_off = row->reader->cut_off;
    if (cut_off && looks_cut_short(row)) return *cut_off = true;
    row->has_rows = true;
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
    row->row_bytes = row->line = row->header_line = row->namesake_line = 0;
    row->cells.count = row->cells.seen = row->cells.used_bytes = 0;
    row->failed = row->in_line = row->is_search_over = false;
    row->own.style.delimiter = delimiter;
}

/* Most lines have no quotation mark, and libcsv and on_cell together take three times as long over them. */
static void split_plain_line(table_row *row, const char *line, size_t length) {
    cell_list *cells = &row->cells;
    char *start = cells->text, *end = (char *)mempcpy(start, line, length) - 1,
         delimiter = *end = row->own.style.delimiter;
    int seen = 0, count = 0;
    for (char *at = start; at <= end; start = ++at, seen++) {
        unsigned char is_unusual = 0;
        for (; *at != delimiter; at++) is_unusual |= (unsigned char)(*at - ' ') >= 0x7f - ' ';
        if (seen >= TABLE_MAX_COLUMNS) continue;
        const char *text = tidy_cell(start, at, is_unusual);
        cells->starts[seen] = (int)(text - cells->text);
        if (*text) count = seen + 1;
    }
    cells->seen = seen, cells->count = count, cells->used_bytes = (int)length;
    on_row('\n', row);
}

static void parse(table_row *row, const char *text, size_t size) {
    for (const char *end = text + size; text < end && !row->failed;) {
        if (row->searching && (row->is_search_over || row->line == TABLE_HEADER_LINES)) return;
        const char *line_end = memchr(text, '\n', (size_t)(end - text));
        size_t length = (size_t)((line_end ? line_end + 1 : end) - text);
        row->line += !row->in_line;
        row->in_line = !line_end;
        row->row_bytes += length;
        if (row->row_bytes > ROW_BYTES)
            row->failed =
                !FAIL(row->error, ERROR_INVALID,
                      "a row of over %d bytes; perhaps a quotation mark is never closed", ROW_BYTES);
        else if (line_end && row->row_bytes == length && !memchr(text, '"', length))
            split_plain_line(row, text, length);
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

/* Starts again with the delimiter that splits the header into most columns, or 0 if there is no header. With
 * a single column it is the semicolon, which leaves decimal commas whole. */
static void find_header(table_row *row, const char *text, size_t size) {
    char best = 0;
    int most = 0, namesake_line = 0;
    row->searching = true;
    for (const char *delimiter = ";\t,"; *delimiter; delimiter++) {
        restart(row, *delimiter);
        parse(row, text, size);
        if (row->in_line) finish(row);
        if (!row->header_line || row->header.seen <= most) continue;
        best = *delimiter;
        most = row->header.seen;
        namesake_line = row->namesake_line;
    }
    row->searching = false;
    restart(row, best);
    row->namesake_line = namesake_line;
}

bool table_feed(void *context, const char *text, size_t size, part_error *error) {
    table_row *row = context;
    if (!row->own.style.delimiter) find_header(row, text, size);
    if (!row->own.style.delimiter)
        return FAIL(error, ERROR_INVALID, "%s has no column named %s in its first %d lines", row->path,
                    row->reader->key_column, TABLE_HEADER_LINES);
    parse(row, text, size);
    return !row->failed;
}

table_row *table_begin(const char *path, const table_reader *reader, part_error *error) {
    table_row *row = calloc(1, sizeof *row);
    if (!row) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    row->habits = &row->own;
    row->path = path;
    row->reader = reader;
    row->error = error;
    return row;
}

bool table_end(table_row *row, bool is_fed) {
    const table_reader *reader = row->reader;
    bool had_rows = row->has_rows;
    row->is_ending = is_fed && row->in_line;
    if (is_fed) finish(row);
    if (row->is_ending && reader->may_be_torn && *reader->may_be_torn) row->failed = false;
    if (row->is_ending && row->failed && had_rows && reader->cut_off && !reader->may_be_torn &&
        row->row_bytes == 0)
        row->failed = !(*reader->cut_off = true);
    const cell_style *style = &row->own.style;
    if (is_fed && !row->failed && !style->is_mark_proven && !error_none_of(&style->doubt, 1, row->error)) {
        row->failed = true;
        row->line = row->own.doubted_line;
    }
    if (row->failed) error_prefix(row->error, "%s, line %d: ", row->path, row->line);
    bool is_read = is_fed && !row->failed;
    csv_free(&row->parser);
    free(row);
    return is_read;
}

bool table_read(const char *path, const table_reader *reader, part_error *error) {
    table_row *row = table_begin(path, reader, error);
    return row && table_end(row, text_file_stream(path, TABLE_LIMIT_BYTES, "save it as CSV", table_feed, row,
                                                  error));
}

void table_tell_cut_off(const char *path, const notifier *notes) {
    notify(notes,
           "%s stops in the middle of a line, which is left out; if that line is whole, end it with a line "
           "break",
           path);
}

bool table_has_cell(const table_row *row, const char *name) { return find_column(&row->cells, name, 0) >= 0; }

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

bool table_number_at(const table_row *row, int index, const char *unit, double *value, part_error *error) {
    table_habits *habits = row->habits;
    *value = UNKNOWN;
    if (index < 0) return true;
    habits->columns[index].name = cell_at(&row->header, index);
    if (habits->style.doubt.kind == ERROR_NONE) habits->doubted_line = row->line;
    return cell_read_number(&habits->style, &habits->columns[index], table_text_at(row, index), unit, value,
                            error);
}

bool table_number(const table_row *row, const char *column, const char *unit, double *value,
                  part_error *error) {
    return table_number_at(row, find_column(&row->header, column, 0), unit, value, error);
}

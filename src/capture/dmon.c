#include "capture/dmon.h"

#include "base/text.h"
#include "formats/cell.h"

#include <strings.h>

enum { GPU, POWER, LOAD, CLOCK, TEMPERATURE, DATE, TIME, MAX_WORDS = DMON_LINE_BYTES / 2 };
static const char *const NAMES[DMON_FIELDS] = {"gpu", "pwr", "sm", "pclk", "gtemp", "date", "time"};
static const char DIGITS[] = "0123456789";
static const char *const UNITS[] = {"W", "%", "MHz", "C"};

typedef struct {
    char *items[MAX_WORDS + 1];
    int count;
} word_list;

static bool is_gap(char letter) {
    return letter == ' ' || letter == '\t' || letter == ';' || letter == ',' || letter == '"' ||
           letter == '#';
}

static bool is_unit(const char *word) {
    for (int i = 0; i < COUNT_OF(UNITS) && !is_digit(*word); i++)
        if (strcasecmp(word, UNITS[i]) == 0) return true;
    return false;
}

/* As in `;1,410;`. It stays one word, which is refused, where two could stand in for a cell that is empty. */
static bool is_grouped_number(const char *word) {
    size_t lead = strspn(word, DIGITS);
    return lead > 0 && lead <= 3 && *word != '0' && word[lead] == ',' &&
           strspn(word + lead + 1, DIGITS) == 3 && word[lead + 4] != ',';
}

/* Its values are whole numbers and never empty, so any run of a spreadsheet's separators is one gap. */
static void split(char *line, word_list *words) {
    words->count = 0;
    for (char gap = ','; *line;) {
        while (is_gap(*line)) gap = *line++;
        char *word = line;
        while (*line && !is_gap(*line)) line++;
        if (*line == ',' && gap != ',' && is_grouped_number(word)) line += 1 + strspn(line + 1, DIGITS);
        gap = *line;
        if (*line) *line++ = '\0';
        if (*word && !is_unit(word)) words->items[words->count++] = word;
    }
}

static bool find_columns(const word_list *words, int columns[DMON_FIELDS]) {
    bool has_other = false; /* pmon lists processes under much the same names */
    for (int field = 0; field < DMON_FIELDS; field++) columns[field] = -1;
    for (int i = 0; i < words->count; i++) {
        for (int field = 0; field < DMON_FIELDS; field++)
            if (strcasecmp(words->items[i], NAMES[field]) == 0) columns[field] = i;
        has_other |= strcasecmp(words->items[i], "pid") == 0 || strchr(words->items[i], '|');
    }
    return columns[GPU] >= 0 && (columns[POWER] >= 0 || columns[LOAD] >= 0) && !has_other;
}

static bool is_units_line(const word_list *words) {
    for (int i = 0; i < words->count; i++)
        if (strcasecmp(words->items[i], "Idx") == 0) return true;
    return false;
}

static bool fits_header(const word_list *words, int column_count) {
    for (int i = 0; i < words->count; i++)
        if (!is_digit(*words->items[i]) && !cell_is_missing(words->items[i])) return false;
    return words->count == column_count;
}

bool dmon_is_in(const char *text, size_t size) {
    char line[DMON_LINE_BYTES];
    word_list words;
    int columns[DMON_FIELDS], column_count = 0;
    for (const char *end = text + size, *next; text < end; text = next + 1) {
        next = memchr(text, '\n', (size_t)(end - text));
        if (!next) next = end;
        if (!TEXT_FORMAT(line, "%.*s", (int)(next - text), text) ||
            (!column_count && !strcasestr(line, "gpu")))
            continue;
        split(line, &words);
        if (words.count == 0) continue;
        if (column_count && (is_units_line(&words) || fits_header(&words, column_count))) return true;
        column_count = find_columns(&words, columns) ? words.count : 0;
    }
    return false;
}

static bool read_number(const dmon_reader *reader, const word_list *words, int field, float *value,
                        part_error *error) {
    const char *word = reader->columns[field] < 0 ? "" : words->items[reader->columns[field]], *rest = word;
    double number = 0;
    for (; is_digit(*rest) && number < 1e9; rest++) number = 10 * number + (*rest - '0');
    bool is_read = rest > word && (!*rest || is_unit(rest));
    *value = is_read ? (float)number : NAN;
    return is_read || cell_is_missing(word) ||
           FAIL(error, ERROR_INVALID, "%s is '%.40s', which is not a whole number", NAMES[field], word);
}

static bool take_row(dmon_reader *reader, const word_list *words, part_error *error) {
    if (words->count != reader->column_count)
        return FAIL(error, ERROR_INVALID, "%d values under a header of %d", words->count,
                    reader->column_count);
    capture_row row = EMPTY_ROW;
    float gpu;
    if (!read_number(reader, words, GPU, &gpu, error) ||
        !read_number(reader, words, POWER, &row.power_w, error) ||
        !read_number(reader, words, LOAD, &row.utilization, error) ||
        !read_number(reader, words, CLOCK, &row.core_mhz, error) ||
        !read_number(reader, words, TEMPERATURE, &row.temperature_c, error))
        return false;
    row.utilization /= 100;
    if (!intake_find_stream(reader->intake, "", words->items[reader->columns[GPU]], "", &row, error))
        return false;
    if (reader->columns[TIME] >= 0) {
        char stamp[64];
        TEXT_FORMAT(stamp, "%s %s", reader->columns[DATE] < 0 ? "" : words->items[reader->columns[DATE]],
                    words->items[reader->columns[TIME]]);
        intake_read_stamp(reader->intake, stamp, &row);
    }
    return intake_add(reader->intake, &row, error);
}

static bool take_line(dmon_reader *reader, bool is_ended, part_error *error) {
    word_list words;
    bool is_whole = reader->line_bytes < sizeof reader->line;
    reader->line[is_whole ? reader->line_bytes : 0] = '\0';
    reader->line_bytes = 0;
    reader->line_number++;
    /* Each of several joined files may start with a mark. */
    split(reader->line + text_mark_bytes(reader->line), &words);
    if (words.count == 0) return true;
    if (reader->is_interrupted ? fits_header(&words, reader->column_count)
                               : is_digit(*words.items[0]) && reader->column_count > 0) {
        reader->is_interrupted = false;
        size_t last_digits = strspn(words.items[words.count - 1], DIGITS);
        reader->intake->read->is_cut_off =
            !is_ended && (words.count < reader->column_count || last_digits < reader->last_digits);
        reader->last_digits = last_digits;
        if (reader->intake->read->is_cut_off || take_row(reader, &words, error)) return true;
        error_prefix(error, "%s, line %d: ", reader->intake->read->path, reader->line_number);
        return false;
    }
    int columns[DMON_FIELDS];
    if (is_units_line(&words)) return true;
    reader->is_interrupted = !find_columns(&words, columns);
    if (reader->is_interrupted) return true;
    reader->column_count = words.count;
    memcpy(reader->columns, columns, sizeof columns);
    return true;
}

bool dmon_feed(dmon_reader *reader, const char *text, size_t size, part_error *error) {
    for (const char *end = text + size; text < end;) {
        const char *line_end = memchr(text, '\n', (size_t)(end - text));
        size_t length = (size_t)((line_end ? line_end : end) - text);
        if (reader->line_bytes + length < sizeof reader->line)
            memcpy(reader->line + reader->line_bytes, text, length);
        reader->line_bytes += length;
        if (!line_end) break;
        if (!take_line(reader, true, error)) return false;
        text = line_end + 1;
    }
    return true;
}

bool dmon_finish(dmon_reader *reader, part_error *error) { return take_line(reader, false, error); }

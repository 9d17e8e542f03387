#include "formats/sweep.h"

#include "base/array.h"
#include "base/text.h"
#include "formats/load.h"
#include "formats/sweep_columns.h"
#include "formats/table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define AT(field) offsetof(sweep_row, field)
const sweep_column SWEEP_COLUMNS[SWEEP_COLUMN_COUNT] = {
    {"gpu", AT(gpu), .kind = COLUMN_TEXT},
    {"workload", AT(workload), .kind = COLUMN_TEXT},
    {"power_limit_w", AT(setting.cap_w), COLUMN_SETTING, "W", 1, 1e5},
    {"core_mhz", AT(setting.core_mhz), COLUMN_SETTING, "MHz", 10, 1e5},
    {"mem_mhz", AT(setting.memory_mhz), COLUMN_SETTING, "MHz", 10, 1e5},
    {"power_w", AT(power_w), COLUMN_RESULT, "W", 0.01, 1e5},
    {"throughput", AT(throughput), COLUMN_RESULT, NULL, 1e-30, 1e30},
    {"unit", AT(unit), .kind = COLUMN_TEXT},
    {"gpu_count", AT(gpu_count), COLUMN_CONDITION, NULL, 1, 1e4},
    {"started_s", AT(started_s), COLUMN_CONDITION, "s", 0, 1e12},
    {"duration_s", AT(duration_s), COLUMN_CONDITION, "s", 0, 1e12},
    {"working_s", AT(working_s), COLUMN_CONDITION, "s", 0, 1e12},
    {"observed_core_mhz", AT(observed_core_mhz), COLUMN_CONDITION, "MHz", 0, 1e5},
    {"observed_mem_mhz", AT(observed_memory_mhz), COLUMN_CONDITION, "MHz", 0, 1e5},
    {"temperature_c", AT(temperature_c), COLUMN_CONDITION, "C", -200, 300},
    {"host_w", AT(host_w), COLUMN_CONDITION, "W", 0.01, 1e5},
    {"cpu_load", AT(cpu_load), COLUMN_CONDITION, NULL, 0, 1},
    {"cpu_mhz", AT(cpu_mhz), COLUMN_CONDITION, "MHz", 0, 1e5},
    {"host", AT(host), .kind = COLUMN_TEXT},
    {"driver", AT(driver), .kind = COLUMN_TEXT},
    {"platform", AT(platform), .kind = COLUMN_TEXT},
    {"recipe", AT(recipe), .kind = COLUMN_TEXT},
    {"cause", AT(cause), .kind = COLUMN_TEXT},
};

static const char *const STATUS_NAMES[TRIAL_STATUSES] = {"ok",        "crashed",  "timed-out",
                                                         "no-metric", "no-power", "not-set"};

const char *trial_status_name(trial_status status) { return STATUS_NAMES[status]; }

sweep_row sweep_row_unknown(void) {
    sweep_row row = {0};
    for (const sweep_column *column = SWEEP_COLUMNS; column < SWEEP_COLUMNS + SWEEP_COLUMN_COUNT; column++) {
        void *field = (char *)&row + column->offset;
        if (column->kind == COLUMN_TEXT)
            *(const char **)field = "";
        else
            *(double *)field = UNKNOWN;
    }
    return row;
}

bool sweep_column_check(const sweep_column *column, double value, part_error *error) {
    if (!(value < column->low || value > column->high)) return true;
    error_set(error, ERROR_INVALID, "%s is %g, but must be ", column->name, value);
    if (value > 0 || column->low <= 0)
        error_append(error, "from %g to %g", column->low, column->high);
    else
        error_append(error, "above zero; leave the cell empty if it was not %s",
                     column->kind == COLUMN_SETTING ? "set" : "measured");
    return false;
}

typedef struct {
    sweep_visitor *visit;
    void *context;
    bool is_loose, is_own, may_be_torn;
    int places[SWEEP_COLUMN_COUNT], status_place;
    sweep_row blank;
    ARRAY(char) texts[SWEEP_COLUMN_COUNT];
} sweep_reader;

static bool take_title(void *context, const char *text, part_error *error) {
    sweep_reader *reader = context;
    reader->is_own |= text_starts_with(text, SWEEP_TITLE);
    return load_check_version(text, "sweep", SWEEP_VERSION, error);
}

static bool take_header(void *context, const table_row *row, part_error *error) {
    static const char *const NEEDED[] = {"gpu", "workload", "power_w", "throughput"};
    sweep_reader *reader = context;
    bool has_setting = reader->is_loose;
    for (int i = 0; i < SWEEP_COLUMN_COUNT; i++) {
        if (!table_find_column(row, SWEEP_COLUMNS[i].name, &reader->places[i], error)) return false;
        has_setting |= SWEEP_COLUMNS[i].kind == COLUMN_SETTING && reader->places[i] >= 0;
    }
    const char *missing = has_setting ? NULL : "power_limit_w, core_mhz or mem_mhz";
    for (int i = COUNT_OF(NEEDED) - 1; i >= (reader->is_loose ? 1 : 0); i--)
        if (!table_has_column(row, NEEDED[i])) missing = NEEDED[i];
    if (missing)
        return FAIL(error, ERROR_INVALID,
                    "the header has no column named %s; a sweep has "
                    "gpu,workload,power_limit_w,core_mhz,mem_mhz,power_w,throughput",
                    missing);
    reader->blank.is_foreign = !reader->is_own;
    reader->may_be_torn = reader->is_own;
    return table_find_column(row, "status", &reader->status_place, error);
}

static bool read_status(const sweep_reader *reader, const table_row *row, trial_status *status,
                        part_error *error) {
    const char *text = table_text_at(row, reader->status_place);
    for (*status = TRIAL_OK; *status < TRIAL_STATUSES; ++*status)
        if (strcasecmp(text, STATUS_NAMES[*status]) == 0) return true;
    *status = strcasecmp(text, "failed") == 0 ? TRIAL_CRASHED : TRIAL_OK;
    bool may_be_empty = !reader->is_own || reader->status_place < 0;
    return *status != TRIAL_OK || strcasecmp(text, "success") == 0 || (!*text && may_be_empty) ||
           FAIL(error, ERROR_INVALID,
                "status is '%.40s', but must be ok, crashed, timed-out, no-metric, no-power or not-set",
                text);
}

/* Undoes what the writer does: the apostrophe that disarms a formula, and \xNN. NULL without memory. */
static const char *unescape(sweep_reader *reader, int column, const char *cell) {
    cell += *cell == '\'';
    if (!strchr(cell, '\\')) return cell;
    if (!ARRAY_RESERVE(reader->texts[column], strlen(cell) + 1)) return NULL;
    char *out = reader->texts[column].items;
    for (; *cell; cell++) {
        bool is_escape = text_starts_with(cell, "\\x") && isxdigit((unsigned char)cell[2]) &&
                         isxdigit((unsigned char)cell[3]);
        *out++ = is_escape ? (char)strtol((char[]){cell[2], cell[3], 0}, NULL, 16) : *cell;
        if (is_escape) cell += 3;
    }
    *out = '\0';
    return reader->texts[column].items;
}

static bool read_cell(sweep_reader *reader, const table_row *row, int index, sweep_row *trial,
                      part_error *error) {
    const sweep_column *column = &SWEEP_COLUMNS[index];
    void *field = (char *)trial + column->offset;
    if (column->kind == COLUMN_TEXT) {
        const char *cell = table_text_at(row, reader->places[index]);
        return (*(const char **)field = reader->is_own ? unescape(reader, index, cell) : cell) ||
               FAIL_MEMORY(error);
    }
    double *value = field;
    if (!table_number_at(row, reader->places[index], column->unit, value, error)) return false;
    if (column->kind == COLUMN_RESULT && trial->status != TRIAL_OK && *value <= 0) *value = UNKNOWN;
    return sweep_column_check(column, *value, error);
}

static bool take_row(void *context, const table_row *row, part_error *error) {
    sweep_reader *reader = context;
    sweep_row trial = reader->blank;
    trial.line = table_line(row);
    if (!read_status(reader, row, &trial.status, error)) return false;
    reader->may_be_torn = false;
    for (int i = 0; i < SWEEP_COLUMN_COUNT; i++)
        if (reader->places[i] >= 0 && !read_cell(reader, row, i, &trial, error)) return false;
    if (!*trial.workload || (!*trial.gpu && !reader->is_loose))
        return FAIL(error, ERROR_INVALID, "the row names no %s", *trial.workload ? "gpu" : "workload");
    if (!reader->visit(reader->context, &trial, error)) return false;
    reader->may_be_torn = reader->is_own;
    return true;
}

/* A header that lacks its throughput is still a header, and gets a better message. */
static const char *find_key(void *context, const table_row *row) {
    (void)context;
    return table_has_cell(row, "throughput") ? "throughput" : "power_w";
}

static bool read_file(const char *path, sweep_reader reader, const notifier *notes, part_error *error) {
    reader.blank = sweep_row_unknown();
    bool is_cut_off = false;
    table_reader table = {.key_column = "throughput",
                          .title = take_title,
                          .row = take_row,
                          .context = &reader,
                          .find_key = find_key,
                          .header = take_header,
                          .may_be_torn = &reader.may_be_torn,
                          .cut_off = notes ? &is_cut_off : NULL};
    bool read = table_read(path, &table, error);
    if (read && is_cut_off) table_tell_cut_off(path, notes);
    for (int i = 0; i < SWEEP_COLUMN_COUNT; i++) free(reader.texts[i].items);
    return read;
}

bool sweep_file_read(const char *path, sweep_visitor *visit, void *context, const notifier *notes,
                     part_error *error) {
    return read_file(path, (sweep_reader){.visit = visit, .context = context}, notes, error);
}

bool sweep_file_read_loosely(const char *path, sweep_visitor *visit, void *context, const notifier *notes,
                             part_error *error) {
    return read_file(path, (sweep_reader){.visit = visit, .context = context, .is_loose = true}, notes,
                     error);
}

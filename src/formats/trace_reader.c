#include "formats/trace_reader.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/load.h"
#include "formats/table.h"

#include <stddef.h>
#include <string.h>

#define COLUMN(name, field, unit, low, high)                                                                 \
    { name, unit, offsetof(trace_row, field), low, high }
static const struct {
    const char *name, *unit;
    size_t offset;
    double low, high;
} COLUMNS[] = {
    COLUMN("time_s", time_s, "s", 0, 1e10),
    COLUMN("utilization", utilization, NULL, 0, 1),
    COLUMN("power_w", power_w, "W", 0, 1e6),
    COLUMN("energy_j", energy_j, "J", 0, 1e15),
    COLUMN("core_mhz", core_mhz, "MHz", 0, 1e6),
    COLUMN("temperature_c", temperature_c, "C", -273, 1e3),
    COLUMN("fps", fps, NULL, 0, 1e15),
    COLUMN("latency_ms", latency_ms, "ms", 0, 1e15),
    COLUMN("frames", frames, NULL, 0, 1e15),
    COLUMN("late_frames", late_frames, NULL, 0, 1e15),
    COLUMN("share", share, NULL, 0, 1),
    COLUMN("wanted_ceiling_mhz", wanted_ceiling_mhz, "MHz", 0, 1e6),
    COLUMN("wanted_cap_w", wanted_cap_w, "W", 0, 1e6),
    COLUMN("ceiling_mhz", ceiling_mhz, "MHz", 0, 1e6),
    COLUMN("cap_w", cap_w, "W", 0, 1e6),
    COLUMN("memory_ceiling_mhz", memory_ceiling_mhz, "MHz", 0, 1e6),
    COLUMN("work", work, NULL, 0, 1e100),
    COLUMN("estimated_slowdown", slowdown, NULL, -1e3, 1e3),
};

typedef struct {
    trace_visitor *visit;
    void *context;
    int columns[COUNT_OF(COLUMNS)], gpu_column, activity_column;
    long rows;
    double last_time_s;
} trace_source;

static bool check_title(void *context, const char *text, part_error *error) {
    (void)context;
    if (text_starts_with(text, "# PART ") && !text_starts_with(text, "# PART trace"))
        return FAIL(error, ERROR_INVALID, "this is no trace but a %.60s", text + strlen("# "));
    return load_check_version(text, "trace", TRACE_VERSION, error);
}

static bool find_columns(void *context, const table_row *row, part_error *error) {
    trace_source *source = context;
    int readings = 0;
    for (int i = 0; i < COUNT_OF(COLUMNS); i++) {
        if (!table_find_column(row, COLUMNS[i].name, &source->columns[i], error)) return false;
        readings += i > 0 && source->columns[i] >= 0;
    }
    if (!table_find_column(row, "gpu", &source->gpu_column, error) ||
        !table_find_column(row, "activity", &source->activity_column, error))
        return false;
    return (source->gpu_column >= 0 && readings > 0) ||
           FAIL(error, ERROR_INVALID,
                "a trace has the columns time_s, gpu and some reading, such as power_w");
}

static bool read_numbers(const trace_source *source, const table_row *row, trace_row *read,
                         part_error *error) {
    for (int i = 0; i < COUNT_OF(COLUMNS); i++) {
        double value;
        if (!table_number_at(row, source->columns[i], COLUMNS[i].unit, &value, error)) return false;
        if (value < COLUMNS[i].low || value > COLUMNS[i].high)
            return FAIL(error, ERROR_INVALID, "%s is %g, which is not between %g and %g", COLUMNS[i].name,
                        value, COLUMNS[i].low, COLUMNS[i].high);
        memcpy((char *)read + COLUMNS[i].offset, &value, sizeof value);
    }
    return true;
}

static bool take_row(void *context, const table_row *row, part_error *error) {
    trace_source *source = context;
    char gpu[TRACE_NAME_BYTES], activity[TRACE_NAME_BYTES];
    trace_row read = {.gpu = gpu, .activity = activity};
    if (!read_numbers(source, row, &read, error)) return false;
    TEXT_COPY(gpu, table_text_at(row, source->gpu_column));
    TEXT_COPY(activity, table_text_at(row, source->activity_column));
    if (!is_known(read.time_s) || !*gpu)
        return FAIL(error, ERROR_INVALID, "the row has no %s", is_known(read.time_s) ? "gpu" : "time_s");
    if (read.time_s < source->last_time_s)
        return FAIL(error, ERROR_INVALID,
                    "time_s goes back from %.10g to %.10g; sort the rows by time_s, and keep each run in its "
                    "own file",
                    source->last_time_s, read.time_s);
    source->last_time_s = read.time_s;
    source->rows++;
    return source->visit(source->context, &read, error);
}

bool trace_read(const char *path, trace_visitor *visit, void *context, bool *cut_off, part_error *error) {
    trace_source source = {.visit = visit, .context = context};
    table_reader table = {"time_s",          check_title, take_row, &source, .header = find_columns,
                          .cut_off = cut_off};
    *cut_off = false;
    return table_read(path, &table, error) &&
           (source.rows > 0 || FAIL(error, ERROR_INVALID, "%s has no rows under its header", path));
}

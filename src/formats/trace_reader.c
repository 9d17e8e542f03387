#include "formats/trace_reader.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/load.h"
#include "formats/table.h"

#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TRACE_VERSION = 1, TAIL_BYTES = 4096 };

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
    /* A row is held back until the next shows that it was not the last, which may be torn. */
    bool holding;
    trace_row held;
    char gpu[TRACE_NAME_BYTES], activity[TRACE_NAME_BYTES];
} trace_source;

static int count_of(char wanted, const char *from, const char *to) {
    int count = 0;
    for (; from < to; from++) count += *from == wanted;
    return count;
}

/* Whether the last line has no ending and fewer cells than the one before. An editor drops only the ending.
 */
static bool ends_torn(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    char tail[TAIL_BYTES];
    ssize_t size =
        pread(fd, tail, sizeof tail, status.st_size > TAIL_BYTES ? status.st_size - TAIL_BYTES : 0);
    close(fd);
    const char *end = tail + (size > 0 ? size : 0), *last = memrchr(tail, '\n', (size_t)(end - tail));
    if (!last || last + 1 == end || memchr(last, '\0', (size_t)(end - last))) return false;
    const char *before = memrchr(tail, '\n', (size_t)(last - tail));
    before = before ? before : tail;
    return !count_of(';', before, end) && !count_of('\t', before, end) &&
           count_of(',', last, end) < count_of(',', before, last);
}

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

static bool release(trace_source *source, part_error *error) {
    if (!source->holding) return true;
    source->holding = false;
    source->rows++;
    return source->visit(source->context, &source->held, error);
}

static bool take_row(void *context, const table_row *row, part_error *error) {
    trace_source *source = context;
    trace_row read = {.gpu = source->gpu, .activity = source->activity};
    if (!release(source, error) || !read_numbers(source, row, &read, error)) return false;
    TEXT_COPY(source->gpu, table_text_at(row, source->gpu_column));
    TEXT_COPY(source->activity, table_text_at(row, source->activity_column));
    if (!is_known(read.time_s) || !*source->gpu)
        return FAIL(error, ERROR_INVALID, "the row has no %s", is_known(read.time_s) ? "gpu" : "time_s");
    if (read.time_s < source->held.time_s)
        return FAIL(error, ERROR_INVALID,
                    "time_s goes back from %.10g to %.10g; sort the rows by time_s, and keep each run in its "
                    "own file",
                    source->held.time_s, read.time_s);
    source->held = read;
    source->holding = true;
    return true;
}

bool trace_read(const char *path, trace_visitor *visit, void *context, bool *cut_off, part_error *error) {
    trace_source source = {.visit = visit, .context = context};
    *cut_off = ends_torn(path);
    bool looks_cut = false;
    table_reader table = {"time_s",
                          check_title,
                          take_row,
                          &source,
                          .header = find_columns,
                          .may_be_torn = cut_off,
                          .cut_off = &looks_cut};
    if (!table_read(path, &table, error)) return false;
    bool holds_torn_row = *cut_off && !looks_cut;
    *cut_off |= looks_cut;
    if (!holds_torn_row && !release(&source, error)) {
        error_prefix(error, "%s: ", path);
        return false;
    }
    return source.rows > 0 || FAIL(error, ERROR_INVALID, "%s has no rows under its header", path);
}

#include "formats/capture.h"

#include "base/array.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/table.h"

#include <stdlib.h>
#include <string.h>

enum { TRACE_VERSION = 1, MAX_GPUS = 64 };
static const double SPEED_EXPONENT = 0.85; /* of the clock; typical of the measured cards */

typedef struct {
    double whole_frame_ms, core_mhz;
} traced_work;

typedef struct {
    char id[128];
    ARRAY(traced_work) rows;
} traced_gpu;

typedef struct {
    frame_load *load;
    int gpu_count;
    traced_gpu gpus[MAX_GPUS];
} capture_reader;

static bool check_title(void *context, const char *text, part_error *error) {
    return load_check_version(text, "trace", TRACE_VERSION, error) && load_check_title(context, text, error);
}

static traced_gpu *find_gpu(capture_reader *reader, const char *cell) {
    char id[sizeof reader->gpus->id];
    TEXT_COPY(id, cell);
    traced_gpu *gpu = reader->gpus;
    while (gpu < reader->gpus + reader->gpu_count && strcmp(gpu->id, id) != 0) gpu++;
    if (gpu == reader->gpus + MAX_GPUS) return NULL;
    if (gpu == reader->gpus + reader->gpu_count) reader->gpu_count++;
    TEXT_COPY(gpu->id, id);
    return gpu;
}

static bool add_trace_row(capture_reader *reader, const table_row *row, part_error *error) {
    double latency_ms, share, core_mhz;
    if (!table_number(row, "latency_ms", "ms", &latency_ms, error) ||
        !table_number(row, "share", NULL, &share, error) ||
        !table_number(row, "core_mhz", "MHz", &core_mhz, error))
        return false;
    if (latency_ms < 0 || share < 0 || share > 1)
        return FAIL(error, ERROR_INVALID, "latency_ms cannot be negative, and share lies between 0 and 1");
    if (!*table_text(row, "gpu"))
        return FAIL(error, ERROR_INVALID,
                    "with no frame_ms column this must be a trace, but the row names no gpu");
    traced_gpu *gpu = find_gpu(reader, table_text(row, "gpu"));
    if (!gpu) return FAIL(error, ERROR_INVALID, "over the limit of %d GPUs", MAX_GPUS);
    if (!(latency_ms > 0) || share == 0) return true;
    return ARRAY_PUSH(gpu->rows,
                      (traced_work){latency_ms / known_or(share, 1), core_mhz > 0 ? core_mhz : UNKNOWN}) ||
           FAIL_MEMORY(error);
}

static bool add_row(void *context, const table_row *row, part_error *error) {
    capture_reader *reader = context;
    return table_has_column(row, "frame_ms") ? load_add_row(reader->load, row, error)
                                             : add_trace_row(reader, row, error);
}

static bool convert_trace(const capture_reader *reader, part_error *error) {
    const traced_gpu *busiest = reader->gpus;
    for (int i = 1; i < reader->gpu_count; i++)
        if (reader->gpus[i].rows.count > busiest->rows.count) busiest = &reader->gpus[i];
    double top_mhz = UNKNOWN, last_mhz = UNKNOWN;
    for (size_t i = 0; i < busiest->rows.count; i++) top_mhz = fmax(top_mhz, busiest->rows.items[i].core_mhz);
    for (size_t i = 0; i < busiest->rows.count; i++) {
        const traced_work *work = &busiest->rows.items[i];
        last_mhz = known_or(work->core_mhz, last_mhz);
        double speed = pow(known_or(last_mhz / top_mhz, 1), SPEED_EXPONENT);
        if (!load_add_frame(reader->load, work->whole_frame_ms * speed, error)) return false;
    }
    return true;
}

bool capture_read(const char *path, frame_load *load, bool *is_trace, part_error *error) {
    *load = (frame_load){0};
    capture_reader reader = {.load = load};
    table_reader table = {"frame_ms", check_title, add_row, &reader, .other_key_column = "latency_ms"};
    bool read = table_read(path, &table, error);
    if (read && !convert_trace(&reader, error)) {
        error_prefix(error, "%s: ", path);
        read = false;
    }
    read = read && (load->count > 0 || FAIL(error, ERROR_INVALID, "%s has no frames under its header", path));
    for (int i = 0; i < reader.gpu_count; i++) free(reader.gpus[i].rows.items);
    if (is_trace) *is_trace = reader.gpu_count > 0;
    if (!read) load_free(load);
    return read;
}

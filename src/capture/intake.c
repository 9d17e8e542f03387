#include "capture/intake.h"

#include "base/text.h"
#include "formats/cell.h"
#include "formats/load.h"

#include <stdlib.h>

typedef struct {
    const capture *read;
    const char *name, *id, *chain;
} stream_key;

static bool matches(const void *context, int item) {
    const stream_key *key = context;
    const capture_stream *stream = &key->read->streams.items[item];
    return strncmp(stream->name, key->name, sizeof stream->name - 1) == 0 &&
           strncmp(stream->id, key->id, sizeof stream->id - 1) == 0 &&
           strncmp(stream->chain, key->chain, sizeof stream->chain - 1) == 0;
}

bool intake_find_stream(capture_intake *intake, const char *name, const char *id, const char *chain,
                        capture_row *row, part_error *error) {
    capture *read = intake->read;
    bool has_id = !cell_is_missing(id) && *id != '#';
    stream_key key = {read, name, has_id ? id : name, chain};
    row->stream = read->rows.count > 0 ? read->rows.items[read->rows.count - 1].stream : 0;
    if (read->rows.count > 0 && matches(&key, row->stream)) return true;
    /* A row that has lost its id goes with the last of its name. */
    for (size_t i = read->streams.count; !has_id && i-- > 0;) {
        const capture_stream *other = &read->streams.items[i];
        row->stream = (uint16_t)i;
        if (matches(&(stream_key){read, name, other->id, chain}, (int)i)) return true;
    }
    if (!ARRAY_RESERVE(read->streams, 1)) return FAIL_MEMORY(error);
    uint64_t hash = hash_bytes(hash_bytes(0, key.id, strlen(key.id)), chain, strlen(chain));
    int fresh = (int)read->streams.count,
        found = hash_index_enter(&intake->streams, hash, matches, &key, fresh);
    if (found < 0) return FAIL_MEMORY(error);
    row->stream = (uint16_t)found;
    if (found < fresh) return true;
    capture_stream *stream = &read->streams.items[read->streams.count++];
    *stream = (capture_stream){0};
    TEXT_COPY(stream->name, name);
    TEXT_COPY(stream->id, key.id);
    TEXT_COPY(stream->chain, chain);
    return fresh < CAPTURE_MAX_STREAMS ||
           FAIL(error, ERROR_INVALID, "over the limit of %d swap chains or GPUs", CAPTURE_MAX_STREAMS);
}

void intake_read_stamp(capture_intake *intake, const char *text, capture_row *row) {
    row->time_s =
        stamp_read_s(&intake->stamps, text, intake->read->streams.items[row->stream].row_count == 0);
}

static inline bool check_range(const char *what, double value, double low, double high, const char *unit,
                               part_error *error) {
    return !(value < low || value > high) ||
           FAIL(error, ERROR_INVALID, "%s is %g%s, which is not between %g and %g", what, value, unit, low,
                high);
}

bool intake_add(capture_intake *intake, const capture_row *row, part_error *error) {
    capture *read = intake->read;
    if (!capture_is_log(read) && !is_known(row->frame_ms)) {
        read->missing_rows++;
        return true;
    }
    if (!load_check_frame(row->frame_ms, error) ||
        !check_range("the GPU's time", row->gpu_ms, 0, 1e15, " ms", error) ||
        !check_range("the GPU's load", 100 * row->utilization, 0, 110, "%", error) ||
        !check_range("the power", row->power_w, 0, 1e6, " W", error) ||
        !check_range("the clock", row->core_mhz, 0, 1e6, " MHz", error) ||
        !check_range("the temperature", row->temperature_c, -273, 1e3, " C", error) ||
        !check_range("the time", row->time_s, -1e12, 1e12, " s", error))
        return false;
    if (read->rows.count == CAPTURE_MAX_ROWS)
        return FAIL(error, ERROR_INVALID, "over the limit of %d rows; cut the file", CAPTURE_MAX_ROWS);
    read->streams.items[row->stream].row_count++;
    return ARRAY_PUSH(read->rows, *row) || FAIL_MEMORY(error);
}

#include "report/capture_digest.h"

#include "base/text.h"

#include <stdlib.h>

static const double ROW_S = 0.1, UNTIMED_ROW_S = 1;

static trace_row readings_of(const capture_row *row, double time_s, const char *gpu) {
    return (trace_row){.time_s = time_s,
                       .gpu = gpu,
                       .utilization = row->utilization,
                       .power_w = row->power_w,
                       .energy_j = UNKNOWN,
                       .core_mhz = row->core_mhz,
                       .temperature_c = row->temperature_c,
                       .fps = UNKNOWN,
                       .latency_ms = UNKNOWN,
                       .frames = UNKNOWN,
                       .late_frames = UNKNOWN,
                       .share = UNKNOWN,
                       .wanted_ceiling_mhz = UNKNOWN,
                       .wanted_cap_w = UNKNOWN,
                       .ceiling_mhz = UNKNOWN,
                       .cap_w = UNKNOWN,
                       .memory_ceiling_mhz = UNKNOWN,
                       .work = UNKNOWN,
                       .slowdown = UNKNOWN,
                       .activity = ""};
}

static bool has_all_times(const capture *read) {
    for (const capture_row *row = read->rows.items; row < read->rows.items + read->rows.count; row++)
        if (capture_counts(read, row) && !is_known(row->time_s)) return false;
    return true;
}

typedef struct {
    double time_s;
    const capture_row *row;
} timed_row;

static int by_time(const void *left, const void *right) {
    const timed_row *one = left, *other = right;
    if (one->time_s != other->time_s) return one->time_s < other->time_s ? -1 : 1;
    return (one->row > other->row) - (one->row < other->row);
}

/* The `count` rows that count, in the order of time, even if the log was sorted by GPU. NULL without memory.
 */
static timed_row *order_rows(const capture *read, size_t count, bool is_timed) {
    timed_row *ordered = calloc(count, sizeof *ordered), *next = ordered;
    if (!ordered) return NULL;
    int rows_so_far[CAPTURE_MAX_STREAMS] = {0};
    for (const capture_row *row = read->rows.items; next < ordered + count; row++)
        if (capture_counts(read, row))
            *next++ = (timed_row){is_timed ? row->time_s : UNTIMED_ROW_S * rows_so_far[row->stream]++, row};
    qsort(ordered, count, sizeof *ordered, by_time);
    return ordered;
}

static bool digest_log(trace_digest *digest, const capture *read, const capture_figures *figures,
                       part_error *error) {
    bool is_timed = !figures->is_out_of_order && has_all_times(read);
    if (!is_timed)
        TEXT_COPY(digest->caveat,
                  "The log has no usable times. Durations and energy assume one reading a second.");
    timed_row *ordered = order_rows(read, (size_t)figures->row_count, is_timed);
    bool is_added = ordered || FAIL_MEMORY(error);
    for (int i = 0; is_added && i < figures->row_count; i++) {
        const capture_stream *stream = &read->streams.items[ordered[i].row->stream];
        char name[TRACE_NAME_BYTES];
        bool has_id = strcmp(stream->id, stream->name) != 0;
        TEXT_FORMAT(name, "%.60s%s%.60s", *stream->name ? stream->name : "GPU", has_id ? " " : "",
                    has_id ? stream->id : "");
        trace_row traced = readings_of(ordered[i].row, ordered[i].time_s - ordered->time_s, name);
        is_added = digest_add(digest, &traced, error);
    }
    free(ordered);
    return is_added;
}

/* Frames are gathered into rows of a tenth of a second, as in a trace. */
static bool digest_frames(trace_digest *digest, const capture *read, const capture_figures *figures,
                          part_error *error) {
    const char *gpu = *read->gpu_name ? read->gpu_name : "GPU";
    double time_s = 0, from_s = 0, frames = 0, gpu_ms = 0, energy_j = 0, sampled_s = UNKNOWN;
    int left = figures->row_count;
    for (const capture_row *row = read->rows.items; left > 0; row++) {
        if (!capture_counts(read, row)) continue;
        trace_row traced = readings_of(row, 0, gpu);
        traced.energy_j = 0;
        if (left-- == figures->row_count && !digest_add(digest, &traced, error)) return false;
        double span_s = figures->is_sampled ? fmax(row->time_s - sampled_s, 0) : row->frame_ms / 1e3,
               count = 1e3 * span_s / row->frame_ms;
        sampled_s = row->time_s;
        time_s += span_s;
        frames += count;
        gpu_ms += count * row->gpu_ms;
        energy_j += span_s * known_or(row->power_w, figures->power_w);
        if (frames == 0 || (time_s < from_s + ROW_S && left > 0)) continue;
        traced.time_s = time_s;
        traced.energy_j = energy_j;
        traced.frames = frames;
        traced.fps = frames / (time_s - from_s);
        traced.latency_ms = gpu_ms / frames;
        if (!digest_add(digest, &traced, error)) return false;
        from_s = time_s;
        frames = gpu_ms = 0;
    }
    return true;
}

bool digest_capture(trace_digest *digest, const capture *read, const capture_figures *figures,
                    part_error *error) {
    digest->path = read->path;
    digest->cut_off = read->is_cut_off;
    if (is_known(figures->held_fps))
        TEXT_FORMAT(digest->caveat,
                    "The rate was held at %.1f fps by %s, so it does not show what the GPU can do.",
                    figures->held_fps, figures->bound == BOUND_BY_VSYNC ? "vsync" : "a frame limiter");
    if (figures->is_out_of_order && figures->is_sampled)
        TEXT_COPY(digest->caveat, "The times go backwards, so durations and energy may be wrong.");
    if (capture_is_log(read) ? digest_log(digest, read, figures, error)
                             : digest_frames(digest, read, figures, error))
        return true;
    error_prefix(error, "%s: ", read->path);
    return false;
}

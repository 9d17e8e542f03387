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

static bool digest_log(trace_digest *digest, const capture *read, const timed_row *rows, int count,
                       part_error *error) {
    for (int i = 0; i < count; i++) {
        const capture_stream *stream = &read->streams.items[rows[i].row->stream];
        char name[TRACE_NAME_BYTES];
        bool has_id = strcmp(stream->id, stream->name) != 0;
        TEXT_FORMAT(name, "%.60s%s%.60s", *stream->name ? stream->name : "GPU", has_id ? " " : "",
                    has_id ? stream->id : "");
        trace_row traced = readings_of(rows[i].row, rows[i].time_s, name);
        if (!digest_add(digest, &traced, error)) return false;
    }
    return true;
}

/* Frames are gathered into rows of a tenth of a second, as in a trace. */
static bool digest_frames(trace_digest *digest, const capture *read, const capture_figures *figures,
                          const timed_row *rows, part_error *error) {
    const char *gpu = *read->gpu_name ? read->gpu_name : "GPU";
    double time_s = 0, from_s = 0, frames = 0, gpu_ms = 0, energy_j = 0;
    for (int i = 0; i < figures->row_count; i++) {
        const capture_row *row = rows[i].row;
        trace_row traced = readings_of(row, 0, gpu);
        traced.energy_j = 0;
        if (i == 0 && !digest_add(digest, &traced, error)) return false;
        double span_s = figures->is_sampled ? rows[i].time_s - time_s : row->frame_ms / 1e3,
               count = 1e3 * span_s / row->frame_ms;
        time_s += span_s;
        frames += count;
        gpu_ms += count * row->gpu_ms;
        energy_j += span_s * known_or(row->power_w, figures->power_w);
        if (frames == 0 || (time_s < from_s + ROW_S && i + 1 < figures->row_count)) continue;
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
    bool is_untimed = !timeline_is_usable(&figures->timeline);
    if (is_untimed && (figures->is_sampled || capture_is_log(read)))
        TEXT_COPY(digest->caveat,
                  "The log has no usable times. Durations and energy assume one reading a second.");
    timed_row *rows = timeline_order(read, &figures->timeline, (size_t)figures->row_count, UNTIMED_ROW_S);
    if (!rows) return FAIL_MEMORY(error);
    bool is_added = capture_is_log(read) ? digest_log(digest, read, rows, figures->row_count, error)
                                         : digest_frames(digest, read, figures, rows, error);
    free(rows);
    if (!is_added) error_prefix(error, "%s: ", read->path);
    return is_added;
}

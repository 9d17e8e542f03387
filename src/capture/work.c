/* From a capture to a load, and what a user should know of that. */
#include "capture/figures.h"

#include "base/number.h"
#include "formats/table.h"

#include <stdlib.h>
#include <string.h>

static const double SPEED_EXPONENT = 0.85; /* of the clock; typical of the measured cards */
static const double LOG_ROW_MS = 100, LEAST_UTILIZATION = 0.01; /* the readings are whole percents */
static const double MOST_BETWEEN_GPUS_S = 0.5;
enum { STEP_BLOCK_ROWS = 64 };

static double work_ms_of(const capture *read, work_source source, const capture_row *row) {
    if (source == WORK_FROM_GPU_TIME) return row->gpu_ms;
    if (source == WORK_FROM_FRAME_TIME) return row->frame_ms;
    if (capture_is_log(read)) return row->utilization > 0 ? LOG_ROW_MS * row->utilization : UNKNOWN;
    return row->frame_ms * clamp(row->utilization, LEAST_UTILIZATION, 1);
}

/* A trace's GPU is chosen by the rows in which it worked, and a log's by its work. -1 without memory. */
static int find_busiest(const capture *read, work_source source) {
    if (read->chosen >= 0) return read->chosen;
    double *totals = calloc(read->streams.count, sizeof *totals);
    int busiest = totals ? 0 : -1;
    for (const capture_row *row = read->rows.items; totals && row < read->rows.items + read->rows.count;
         row++) {
        double work_ms = work_ms_of(read, source, row);
        if (is_known(work_ms)) totals[row->stream] += read->format == CAPTURE_TRACE ? 1 : work_ms;
    }
    for (int i = 0; totals && i < (int)read->streams.count; i++)
        if (totals[i] > totals[busiest]) busiest = i;
    free(totals);
    return busiest;
}

bool capture_to_load(const capture *read, const capture_figures *figures, frame_load *load,
                     part_error *error) {
    const capture_row *end = read->rows.items + read->rows.count;
    int stream = find_busiest(read, figures->source);
    double top_mhz = UNKNOWN, last_mhz = UNKNOWN;
    *load = (frame_load){0};
    if (stream < 0) return FAIL_MEMORY(error);
    /* A GPU that is saturated runs as fast as it can; one that is not may have been slowed by its driver. */
    for (const capture_row *row = read->rows.items; row < end && figures->bound != BOUND_BY_GPU; row++)
        if (row->stream == stream && is_known(work_ms_of(read, figures->source, row)))
            top_mhz = fmax(top_mhz, row->core_mhz);
    for (const capture_row *row = read->rows.items; row < end; row++) {
        double work_ms = work_ms_of(read, figures->source, row);
        if (row->stream != stream || !is_known(work_ms)) continue;
        if (row->core_mhz > 0) last_mhz = row->core_mhz;
        if (load_add_frame(load, work_ms * pow(known_or(last_mhz / top_mhz, 1), SPEED_EXPONENT), error))
            continue;
        error_prefix(error, "%s: ", read->path);
        load_free(load);
        return false;
    }
    return load->count > 0 ||
           FAIL(error, ERROR_INVALID, "%s has no frames under its header, and no reading of a GPU at work",
                read->path);
}

/* nvidia-smi asks its GPUs one straight after another. Steps are compared within blocks, as the rate may
 * change. */
static bool hides_several_gpus(const capture *read, const capture_figures *figures) {
    const capture_row *rows = read->rows.items;
    const capture_stream *only = read->streams.items;
    if (read->format != CAPTURE_NVIDIA_SMI || read->streams.count > 1 || strcmp(only->id, only->name) != 0)
        return false;
    size_t close = 0, count = read->rows.count;
    for (size_t first = 0, last; first + 1 < count; first = last) {
        last = first + STEP_BLOCK_ROWS < count ? first + STEP_BLOCK_ROWS : count - 1;
        double mean_step_s = 0;
        for (size_t i = first; i < last; i++) {
            double step_s = rows[i + 1].time_s - rows[i].time_s;
            if (step_s > 0 && step_s <= figures->timeline.longest_step_s)
                mean_step_s += step_s / (double)(last - first + 1);
        }
        for (size_t i = first; i < last; i++)
            close += fabs(rows[i + 1].time_s - rows[i].time_s) < fmin(mean_step_s / 5, MOST_BETWEEN_GPUS_S);
    }
    return 3 * close > count;
}

void capture_explain_rows(const capture *read, const capture_figures *figures, const notifier *notes) {
    if (figures->timeline.is_out_of_order)
        notify(notes,
               "%s: the times go backwards, as if rows were sorted or joined, so figures that depend on "
               "their order cannot be trusted",
               read->path);
    else if (hides_several_gpus(read, figures))
        notify(notes,
               "%s seems to hold several GPUs, which are averaged as one, since no column tells them apart; "
               "add index to --query-gpu",
               read->path);
    if (figures->timeline.break_s > 0 && (figures->is_sampled || capture_is_log(read)))
        notify(notes, "%s: left out %.0f s without readings, where it was paused or joined", read->path,
               figures->timeline.break_s);
    if (read->missing_rows > 0)
        notify(notes, "%s: left out %d rows with no %s", read->path, read->missing_rows,
               read->format == CAPTURE_LOAD ? "frame_ms" : "frame time");
    if (read->generated_rows > 0)
        notify(notes, "%s: left out %d generated frames", read->path, read->generated_rows);
    if (read->is_cut_off) table_tell_cut_off(read->path, notes);
}

void capture_explain_load(const capture *read, const capture_figures *figures, const notifier *notes) {
    const char *path = read->path, *holder = figures->bound == BOUND_BY_VSYNC ? "vsync" : "a frame limiter";
    const char *work =
        figures->source == WORK_FROM_GPU_TIME ? "the GPU's own time" : "the frame time times the GPU's load";
    if (read->chosen >= 0 && read->streams.count > 1 && !capture_is_log(read))
        notify(notes, "%s has %zu swap chains; this is that of %s (%s), and --only chooses another", path,
               read->streams.count, read->streams.items[read->chosen].name,
               read->streams.items[read->chosen].id);
    if (read->format == CAPTURE_TRACE)
        notify(notes, "%s is a trace, so each of its rows counts as one frame", path);
    else if (capture_is_log(read))
        notify(notes,
               "%s has no frames, so each reading of a GPU at work counts as one, as long as that GPU's load "
               "in percent",
               path);
    else if (figures->is_sampled)
        notify(notes,
               "%s holds only some of the frames, and each of those counts as the next; log_interval=0 "
               "records all",
               path);
    if (is_known(figures->held_fps) && figures->source == WORK_FROM_FRAME_TIME)
        notify(notes,
               "%s was held at %.1f fps by %s and has no GPU times, so it says nothing of the GPU's load: it "
               "is played as a flat one. "
               "Capture it again without the limit",
               path, figures->held_fps, holder);
    else if (is_known(figures->held_fps))
        notify(notes, "%s was held at %.1f fps by %s, so a frame's work is taken as %s", path,
               figures->held_fps, holder, work);
    else if (figures->bound == BOUND_BY_CPU)
        notify(notes, "%s kept the GPU only %.0f%% busy, so a frame's work is taken as %s", path,
               100 * figures->busy, work);
}

bool capture_read_load(const char *path, const char *wanted, frame_load *load, capture_format *format,
                       capture_figures *figures, const notifier *notes, part_error *error) {
    capture read;
    capture_figures own;
    if (!figures) figures = &own;
    *load = (frame_load){0};
    bool is_read = capture_read(path, wanted, &read, error) && capture_measure(&read, figures, error) &&
                   capture_to_load(&read, figures, load, error);
    if (is_read && notes) capture_explain_rows(&read, figures, notes);
    if (is_read && notes) capture_explain_load(&read, figures, notes);
    if (format) *format = read.format;
    capture_free(&read);
    return is_read;
}

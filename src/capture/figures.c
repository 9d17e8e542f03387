#include "capture/figures.h"

#include "base/number.h"

#include <stdlib.h>

const char *const BOUND_NAMES[BOUND_KINDS] = {"", "gpu", "vsync", "limiter", "cpu"};
const char *const WORK_SOURCE_NAMES[WORK_SOURCES] = {"frame_time", "gpu_time", "utilization"};

static const double SATURATED = 0.9, SAMPLED_ABOVE = 1.5, MOSTLY = 0.9;
/* A limiter makes up for each slow frame, so means over a few frames hardly vary. On 19 captures that no
 * limiter is known to have held, all but one had under 75% of them within half a percent of the median. */
enum { BLOCK_FRAMES = 8, LEAST_BLOCKS = 4 };
static const double LIMITER_SPREAD = 0.005, LIMITER_PART = 0.8, VSYNC_SPREAD = 0.01, VSYNC_PART = 0.5;

typedef struct {
    double sum, weight;
} mean;

static void add(mean *to, double value, double weight) {
    if (is_known(value)) to->sum += weight * value, to->weight += weight;
}

static double value_of(mean of) { return of.weight > 0 ? of.sum / of.weight : UNKNOWN; }

static bool measure_log_power(const capture *read, capture_figures *figures) {
    mean *powers = calloc(read->streams.count, sizeof *powers), total = {0};
    if (!powers) return false;
    for (const capture_row *row = read->rows.items; row < read->rows.items + read->rows.count; row++)
        if (capture_counts(read, row)) add(&powers[row->stream], row->power_w, 1);
    for (size_t i = 0; i < read->streams.count; i++) add(&total, value_of(powers[i]), 1);
    figures->power_w = total.weight > 0 ? total.sum : UNKNOWN;
    free(powers);
    return true;
}

static void measure_time(const capture *read, double *frame_ms, capture_figures *figures) {
    double total_ms = 0, logged_s = figures->timeline.logged_s;
    for (const capture_row *row = read->rows.items; row < read->rows.items + read->rows.count; row++) {
        if (!capture_counts(read, row)) continue;
        figures->row_count++;
        if (is_known(row->frame_ms)) total_ms += frame_ms[figures->frame_count++] = row->frame_ms;
    }
    figures->is_sampled = figures->frame_count > 0 && logged_s > SAMPLED_ABOVE * total_ms / 1e3;
    if (figures->timeline.is_out_of_order) logged_s = UNKNOWN;
    figures->duration_s = figures->frame_count == 0 || figures->is_sampled ? logged_s : total_ms / 1e3;
    figures->mean_frame_ms = figures->frame_count > 0 ? total_ms / figures->frame_count : UNKNOWN;
}

/* Returns the fraction of frames that asked for vsync. */
static double measure_readings(const capture *read, capture_figures *figures) {
    mean power = {0}, clock = {0}, temperature = {0}, utilization = {0}, gpu_time = {0}, vsync = {0};
    figures->top_mhz = UNKNOWN;
    for (const capture_row *row = read->rows.items; row < read->rows.items + read->rows.count; row++) {
        if (!capture_counts(read, row)) continue;
        double weight = figures->is_sampled ? 1 : known_or(row->frame_ms, 1);
        add(&power, row->power_w, weight);
        add(&clock, row->core_mhz, weight);
        add(&temperature, row->temperature_c, weight);
        add(&utilization, row->utilization, weight);
        add(&gpu_time, row->gpu_ms / row->frame_ms, weight);
        add(&vsync, row->has_vsync, weight);
        if (row->core_mhz > known_or(figures->top_mhz, 0)) figures->top_mhz = row->core_mhz;
    }
    figures->power_w = value_of(power);
    figures->core_mhz = value_of(clock);
    figures->temperature_c = value_of(temperature);
    bool is_timed = gpu_time.weight > MOSTLY * vsync.weight;
    figures->busy = is_timed ? value_of(gpu_time) : value_of(utilization);
    figures->source = is_timed                    ? WORK_FROM_GPU_TIME
                      : figures->busy < SATURATED ? WORK_FROM_UTILIZATION
                                                  : WORK_FROM_FRAME_TIME;
    return value_of(vsync);
}

static bool find_bound(const double *frame_ms, double vsync, capture_figures *figures) {
    size_t count = (size_t)figures->frame_count / BLOCK_FRAMES;
    double *block_ms = calloc(count + 1, sizeof *block_ms), near_for_limiter = 0, near_for_vsync = 0;
    if (!block_ms) return false;
    for (size_t i = 0; i < count * BLOCK_FRAMES; i++)
        block_ms[i / BLOCK_FRAMES] += frame_ms[i] / BLOCK_FRAMES;
    double usual_ms = select_quantile(block_ms, count, 0.5);
    for (size_t i = 0; i < count && count >= LEAST_BLOCKS; i++) {
        near_for_limiter += (fabs(block_ms[i] / usual_ms - 1) < LIMITER_SPREAD) / (double)count;
        near_for_vsync += (fabs(block_ms[i] / usual_ms - 1) < VSYNC_SPREAD) / (double)count;
    }
    free(block_ms);
    figures->bound = vsync > MOSTLY && near_for_vsync > VSYNC_PART ? BOUND_BY_VSYNC
                     : figures->busy >= SATURATED                  ? BOUND_BY_GPU
                     : near_for_limiter > LIMITER_PART             ? BOUND_BY_LIMITER
                     : is_known(figures->busy)                     ? BOUND_BY_CPU
                                                                   : BOUND_UNKNOWN;
    if (figures->bound == BOUND_BY_VSYNC || figures->bound == BOUND_BY_LIMITER)
        figures->held_fps = 1e3 / usual_ms;
    if (is_known(figures->held_fps + figures->busy) && figures->source == WORK_FROM_FRAME_TIME)
        figures->source = WORK_FROM_UTILIZATION;
    return true;
}

bool capture_measure(const capture *read, capture_figures *figures, part_error *error) {
    *figures = (capture_figures){.held_fps = UNKNOWN};
    if (!timeline_measure(read, &figures->timeline)) return FAIL_MEMORY(error);
    double *frame_ms = calloc(read->rows.count, sizeof *frame_ms);
    if (!frame_ms) return FAIL_MEMORY(error);
    measure_time(read, frame_ms, figures);
    double vsync = measure_readings(read, figures);
    if (capture_is_log(read))
        figures->source = read->format == CAPTURE_TRACE ? WORK_FROM_GPU_TIME : WORK_FROM_UTILIZATION;
    /* A load is GPU time by definition, however steady. */
    bool is_measured = capture_is_log(read)
                           ? measure_log_power(read, figures)
                           : read->format == CAPTURE_LOAD || find_bound(frame_ms, vsync, figures);
    figures->p99_frame_ms = select_quantile(frame_ms, (size_t)figures->frame_count, 0.99);
    free(frame_ms);
    return is_measured || FAIL_MEMORY(error);
}

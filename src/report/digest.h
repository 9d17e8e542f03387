/* What a trace comes to: its totals, and its course in a fixed amount of memory however long it is. */
#ifndef PART_REPORT_DIGEST_H
#define PART_REPORT_DIGEST_H

#include "base/number.h"
#include "formats/trace_reader.h"

enum { DIGEST_BINS = 800, DIGEST_MAX_CARDS = 64, DIGEST_MAX_ACTIVITIES = 8 };

typedef enum {
    SERIES_POWER,
    SERIES_CLOCK,
    SERIES_TEMPERATURE,
    SERIES_UTILIZATION,
    SERIES_FPS,
    SERIES_LATENCY,
    SERIES_LATE,
    SERIES_SHARE,
    SERIES_WANTED_CEILING,
    SERIES_WANTED_CAP,
    SERIES_CEILING,
    SERIES_CAP,
    SERIES_MEMORY_CEILING,
    SERIES_WORK,
    SERIES_SLOWDOWN,
    SERIES_COUNT
} series_kind;

/* Of the known values. Starts as all zeros. */
typedef struct {
    double count, sum, low, high;
} value_spread;

static inline double spread_mean(const value_spread *of) { return of->count ? of->sum / of->count : UNKNOWN; }
static inline double spread_sum(const value_spread *of) { return of->count ? of->sum : UNKNOWN; }
static inline double spread_peak(const value_spread *of) { return of->count ? of->high : UNKNOWN; }

typedef struct {
    double rows, activity_rows[DIGEST_MAX_ACTIVITIES];
    value_spread series[SERIES_COUNT];
} digest_bin;

/* Over the time in which the card's energy was known. */
typedef struct {
    double energy_j, metered_s;
} energy_tally;

typedef struct {
    char id[TRACE_NAME_BYTES];
    double last_s, last_span_s, earlier_span_s, last_w, last_j; /* of its latest row */
    energy_tally energy, by_activity[DIGEST_MAX_ACTIVITIES];
    digest_bin whole, bins[DIGEST_BINS];
} card_digest;

/* Cards share their frames, so each moment counts those of the card that saw most. */
typedef struct {
    double duration_s;
    value_spread frames, late_frames;
} span_tally;

/* Starts as all zeros. */
typedef struct {
    const char *path;
    bool cut_off;
    char caveat[160]; /* that a reader must know; may be empty */
    double first_s, last_s, bin_s;
    card_digest *cards[DIGEST_MAX_CARDS];
    int card_count, activity_count;
    char activities[DIGEST_MAX_ACTIVITIES][TRACE_NAME_BYTES];
    span_tally whole, by_activity[DIGEST_MAX_ACTIVITIES];
    double moment_frames, moment_late;
    const card_digest *moment_card;
    double first_frame_s, first_frames, last_frame_s;
} trace_digest;

/* Rows must come in the order of time. */
bool digest_add(trace_digest *digest, const trace_row *row, part_error *error);
bool digest_read(trace_digest *digest, const char *path, part_error *error);
void digest_free(trace_digest *digest);

int digest_bin_count(const trace_digest *digest);
/* Each of these is UNKNOWN if the trace does not have it. */
double card_digest_energy_j(const card_digest *card);
double card_digest_power_w(const card_digest *card);
double digest_energy_j(const trace_digest *digest);
double digest_power_w(const trace_digest *digest);
double digest_activity_power_w(const trace_digest *digest, int activity);
/* From the first frame to the last. */
double digest_fps(const trace_digest *digest);
/* The highest value on any card. */
double digest_peak(const trace_digest *digest, series_kind kind);
/* Whether every card's energy is known throughout. */
bool digest_energy_is_complete(const trace_digest *digest);

#endif

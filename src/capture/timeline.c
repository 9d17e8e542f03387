#include "capture/timeline.h"

#include "base/number.h"

#include <stdlib.h>

static const double MOST_REWOUND = 0.02; /* of the time logged */
static const double BREAK_S = 10, BREAK_STEPS = 10;
/* High enough to be the step between rounds even if 16 GPUs have no column to tell them apart. */
static const double USUAL_STEP_QUANTILE = 0.95;

static int by_time(const void *left, const void *right) {
    const timed_row *one = left, *other = right;
    if (one->time_s != other->time_s) return one->time_s < other->time_s ? -1 : 1;
    return (one->row > other->row) - (one->row < other->row);
}

static double first_time_s(const capture *read) {
    for (const capture_row *row = read->rows.items; row < read->rows.items + read->rows.count; row++)
        if (capture_counts(read, row) && is_known(row->time_s)) return row->time_s;
    return 0;
}

/* A row that has lost its time takes that of the row above. */
static timed_row *sort_rows(const capture *read, size_t count, double untimed_step_s) {
    timed_row *rows = calloc(count, sizeof *rows);
    if (!rows) return NULL;
    int rows_so_far[CAPTURE_MAX_STREAMS] = {0};
    double time_s = first_time_s(read);
    bool is_sorted = true;
    size_t taken = 0;
    for (const capture_row *row = read->rows.items; taken < count; row++) {
        if (!capture_counts(read, row)) continue;
        time_s = known_or(untimed_step_s * rows_so_far[row->stream]++, known_or(row->time_s, time_s));
        if (taken > 0 && time_s < rows[taken - 1].time_s) is_sorted = false;
        rows[taken++] = (timed_row){time_s, row};
    }
    if (!is_sorted) qsort(rows, count, sizeof *rows, by_time);
    return rows;
}

/* Returns the length of the breaks. */
static double close_breaks(timed_row *rows, size_t count, double longest_step_s) {
    double first_s = rows->time_s, last_s = first_s, break_s = 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i].time_s - last_s > longest_step_s) break_s += rows[i].time_s - last_s;
        last_s = rows[i].time_s;
        rows[i].time_s = fmax(last_s - first_s - break_s, i > 0 ? rows[i - 1].time_s : 0);
    }
    return break_s;
}

static bool find_longest_step(const capture *read, double *longest_s) {
    double *steps_s = calloc(read->rows.count, sizeof *steps_s), reached_s[CAPTURE_MAX_STREAMS];
    if (!steps_s) return false;
    for (int i = 0; i < CAPTURE_MAX_STREAMS; i++) reached_s[i] = UNKNOWN;
    size_t count = 0;
    for (const capture_row *row = read->rows.items; row < read->rows.items + read->rows.count; row++) {
        if (!capture_counts(read, row) || !is_known(row->time_s)) continue;
        if (row->time_s > reached_s[row->stream]) steps_s[count++] = row->time_s - reached_s[row->stream];
        reached_s[row->stream] = row->time_s;
    }
    *longest_s = fmax(BREAK_S, BREAK_STEPS * select_quantile(steps_s, count, USUAL_STEP_QUANTILE));
    free(steps_s);
    return true;
}

static bool find_breaks(const capture *read, size_t count, capture_timeline *timeline) {
    if (!find_longest_step(read, &timeline->longest_step_s)) return false;
    timed_row *rows = sort_rows(read, count, UNKNOWN);
    if (!rows) return false;
    timeline->break_s = close_breaks(rows, count, timeline->longest_step_s);
    timeline->logged_s = rows[count - 1].time_s;
    free(rows);
    return true;
}

bool timeline_measure(const capture *read, capture_timeline *timeline) {
    double first_s = INFINITY, last_s = -INFINITY, above_s = UNKNOWN, rewound_s = 0,
           reached_s[CAPTURE_MAX_STREAMS];
    for (int i = 0; i < CAPTURE_MAX_STREAMS; i++) reached_s[i] = -INFINITY;
    size_t count = 0, stamped = 0;
    bool has_jump = false;
    for (const capture_row *row = read->rows.items; row < read->rows.items + read->rows.count; row++) {
        if (!capture_counts(read, row)) continue;
        count++;
        if (!is_known(row->time_s)) continue;
        stamped++;
        if (row->time_s < first_s) first_s = row->time_s;
        if (row->time_s > last_s) last_s = row->time_s;
        if (row->time_s < reached_s[row->stream]) rewound_s += reached_s[row->stream] - row->time_s;
        if (fabs(row->time_s - above_s) > BREAK_S) has_jump = true;
        above_s = reached_s[row->stream] = row->time_s;
    }
    *timeline = (capture_timeline){.logged_s = stamped > 0 ? last_s - first_s : UNKNOWN,
                                   .longest_step_s = INFINITY,
                                   .is_mostly_stamped = 2 * stamped > count};
    /* A trace is one run, whose breaks belong to it. */
    bool may_have_breaks =
        has_jump && read->format != CAPTURE_TRACE && rewound_s <= MOST_REWOUND * timeline->logged_s;
    if (may_have_breaks && !find_breaks(read, count, timeline)) return false;
    timeline->is_out_of_order = rewound_s > MOST_REWOUND * timeline->logged_s;
    return true;
}

timed_row *timeline_order(const capture *read, const capture_timeline *timeline, size_t count,
                          double untimed_step_s) {
    bool is_usable = timeline_is_usable(timeline);
    timed_row *rows = sort_rows(read, count, is_usable ? UNKNOWN : untimed_step_s);
    if (rows && is_usable) close_breaks(rows, count, timeline->longest_step_s);
    return rows;
}

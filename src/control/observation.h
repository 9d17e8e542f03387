/* What the controller is told. Times are in seconds on any one clock. */
#ifndef PART_CONTROL_OBSERVATION_H
#define PART_CONTROL_OBSERVATION_H

#include "base/number.h"

enum { CONTROL_MAX_CARDS = 16, LADDER_MAX_RUNGS = 96 };

/* A frame is late when its GPU time exceeds this many frame budgets. */
static const double LATE_BUDGETS = 1.05;

typedef enum {
    KNOB_NONE,
    KNOB_CEILING, /* rungs are MHz */
    KNOB_OFFSET,  /* rungs are nominal MHz; the clock that each gives must be learned */
    KNOB_CAP,     /* rungs are watts; likewise */
} knob_kind;

/* The settings that a card offers, slowest first. The top rung is the owner's own setting. */
typedef struct {
    knob_kind knob;
    int count;
    double rungs[LADDER_MAX_RUNGS];
} card_ladder;

/* What a card's driver says about it. Any number may be UNKNOWN. */
typedef struct {
    card_ladder ladder;
    double max_mhz, rated_w, idle_w;
    double power_window_s; /* the span of each power reading */
} card_facts;

typedef struct {
    double ready_s; /* when the program asked to begin */
    double start_s, end_s;
    bool timed_by_card; /* if not, each card is taken to have worked from start to end */
    double share[CONTROL_MAX_CARDS], seconds[CONTROL_MAX_CARDS];
} frame_report;

typedef struct {
    double time_s, core_mhz, utilization;
    double power_w, power_from_s, power_to_s; /* the mean over a span */
    double temperature_c;
} card_report;

static inline double frame_gpu_s(const frame_report *frame, int card_count) {
    double longest_s = 0;
    for (int i = 0; i < card_count; i++)
        if (frame->seconds[i] > longest_s) longest_s = frame->seconds[i];
    return longest_s > 0 ? longest_s : frame->end_s - frame->start_s;
}

#endif

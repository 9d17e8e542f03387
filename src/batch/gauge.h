/* Measures the job's rate and its cards' readings over spans in which the settings stand still. */
#ifndef PART_BATCH_GAUGE_H
#define PART_BATCH_GAUGE_H

#include "batch/pulse.h"
#include "batch/route.h"

typedef struct {
    double sum, lowest, highest;
    int count;
} reading_tally;

typedef struct {
    card_facts facts;
    bool dropped, metered;
    double applied;
    reading_tally power_w, core_mhz, utilization;
} gauge_card;

/* Starts as all zeros. */
typedef struct {
    gauge_card cards[CONTROL_MAX_CARDS];
    int card_count;
    double changed_s; /* when settings were last asked for or written */
    double resumed_s; /* when the job's marks last began; averaged power from before then is an idle card's */
    double work, length_s, earlier_s;
} batch_gauge;

typedef struct {
    double rate, length_s;
    double earlier_share; /* of the time, for which the settings before were probably still in force */
    double power_w;       /* of the cards that report it; UNKNOWN if none does, or one missed this span */
} gauge_span;

/* Drops the span so far. */
void gauge_clear(batch_gauge *gauge);
/* The same, and the next span waits for the cards to settle. */
void gauge_note_change(batch_gauge *gauge, double time_s);
void gauge_add_report(batch_gauge *gauge, int card, const card_report *report);
void gauge_add_beat(batch_gauge *gauge, const pulse_beat *beat, const route_stop *wanted);

/* False until the span is this long and, within reason, has a power reading. */
bool gauge_read(const batch_gauge *gauge, double length_s, gauge_span *span);
/* The cards as they have run in the span so far. */
void gauge_describe_cards(const batch_gauge *gauge, route_card *cards);

#endif

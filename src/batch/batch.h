/* The batch controller: the least energy for each unit of work, within a slowdown. Observations go in and
 * decisions come out; it does no I/O, reads no clock and has no globals. docs/batch.md has the method. */
#ifndef PART_BATCH_BATCH_H
#define PART_BATCH_BATCH_H

#include "control/observation.h"
#include "progress/progress.h"

typedef struct {
    double slowdown; /* the fraction of full speed's throughput that may be lost */
    double host_w;   /* what the rest of the machine draws */
} batch_config;

typedef enum {
    BATCH_WAITING,    /* no progress yet, or it has stopped: full speed */
    BATCH_MEASURING,  /* full speed, at the start of a phase or as a recheck */
    BATCH_SAVING,     /* at the best setting known, or trying one that may be better */
    BATCH_LOW_DEMAND, /* a server with nothing queued */
    BATCH_OVERRULED,  /* a limit or another job keeps a card from the setting asked for */
} batch_activity;

const char *batch_activity_name(batch_activity activity);

typedef struct {
    double setting[CONTROL_MAX_CARDS]; /* one of the card's rungs; UNKNOWN for the owner's settings */
    batch_activity activity;
    double slowdown; /* that these settings are believed to cost; UNKNOWN unless a rate is being measured */
} batch_decision;

typedef struct {
    /* Estimates against full speed, UNKNOWN where nothing was measured. The energy includes the host's. */
    double slowdown, saved_j;
    double overruled_s; /* which is in neither */
    int phases, rechecks, stalls;
} batch_status;

typedef struct batch_controller batch_controller;

/* NULL when out of memory. */
batch_controller *batch_create(const batch_config *config);
void batch_destroy(batch_controller *control);

/* Returns the card's number, or -1 if there is no room. */
int batch_add_card(batch_controller *control, const card_facts *facts);
/* For a card that has lost a control and fallen back on another, or on none. */
void batch_set_ladder(batch_controller *control, int card, const card_ladder *ladder);
/* For the rest of the job. What was allowed so far stays allowed. */
void batch_set_slowdown(batch_controller *control, double slowdown);
void batch_drop_card(batch_controller *control, int card);

/* Whether someone else keeps any card slower or faster than was asked. Nothing is learned or booked then. */
void batch_set_overruled(batch_controller *control, bool overruled);

/* A setting was really written at this time; UNKNOWN stands for the owner's. */
void batch_observe_setting(batch_controller *control, int card, double time_s, double value);
void batch_observe_card(batch_controller *control, int card, const card_report *report);
void batch_observe_mark(batch_controller *control, const progress_mark *mark);

/* Call it about ten times a second. With `hands_off`, it waits at full speed. */
void batch_decide(batch_controller *control, double now_s, bool hands_off, batch_decision *decision);
batch_status batch_report(const batch_controller *control);

#endif

/* The batch controller's insides, shared by the part that learns and the part that decides. */
#ifndef PART_BATCH_STATE_H
#define PART_BATCH_STATE_H

#include "batch/batch.h"
#include "batch/gauge.h"
#include "batch/ledger.h"

struct batch_controller {
    batch_config config;
    job_pulse pulse;
    batch_gauge gauge;
    batch_phase phase;
    batch_ledger ledger;
    batch_status status;
    batch_activity activity;
    double now_s;
    bool overruled;

    int stop, earlier_stop;
    int home; /* where the job is, or goes back to after a spell at full speed */
    double moved_s, chosen_s;

    /* Learning. */
    double span_s;       /* the least length of a measurement */
    gauge_span previous; /* the last one */
    int visit_spans, phase_spans, false_starts;
    bool under_way;                         /* the job's first measurements have been acted on */
    double rate_suspicion, power_suspicion; /* the last span's surprises */

    /* Rechecks of full speed. */
    double rechecked_s, recheck_length_s, longest_wait_s;
    double rechecked_depth; /* the deepest that one has set out from in this phase */

    double carried_s; /* what earlier slowdowns allowed, beyond what the present one would have */
    double dither_s;  /* time that may yet be lost at a stop beyond the allowance */
};

/* Time is judged by the job's own pace: this many measurements, or this many seconds if that is longer. */
static inline double batch_spans_s(const batch_controller *control, double spans, double least_s) {
    return fmax(least_s, spans * fmax(control->span_s, control->previous.length_s));
}

/* Before the first recheck of something new. */
static inline double batch_first_wait_s(const batch_controller *control) {
    return batch_spans_s(control, 5, 5);
}

/* Goes to a stop, which may be the present one. */
void batch_move(batch_controller *control, int stop);
/* Closes the phase's accounts and goes to full speed, to learn the job afresh. */
void batch_forget_phase(batch_controller *control);
/* Lays the route from what the gauge holds, which must be readings at full speed. */
void batch_lay_route(batch_controller *control);
/* Takes the gauge's span if it is complete. True if that taught something, so that it is time to choose. */
bool batch_learn(batch_controller *control);

#endif

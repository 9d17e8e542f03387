/* One phase of a job: what each stop is believed to cost in it, and which is best. */
#ifndef PART_BATCH_PHASE_H
#define PART_BATCH_PHASE_H

#include "batch/curve.h"

/* Starts as all zeros. */
typedef struct {
    batch_route route;
    batch_curve rate, power;
    double assumed_w, host_w;
} batch_phase;

/* Forgets all but how noisy the job is. `assumed_w` stands in for the cards' power until that is measured. */
void phase_start(batch_phase *phase, const route_card *cards, int card_count, double assumed_w,
                 double host_w);

/* The fraction of full speed's throughput that is lost. */
double phase_loss(const batch_phase *phase, int stop);
/* Including the host's. */
double phase_power_w(const batch_phase *phase, int stop);

typedef struct {
    int within; /* the best stop that loses no more than allowed */
    int beyond; /* one that loses more, and is worth a share of the time; else the same */
} phase_choice;

phase_choice phase_choose(const batch_phase *phase, int present, double allowed_loss);
/* Near full speed, noise hides whether a job follows the clock at all, and a look from far below settles it.
 * Returns a stop to try once, which loses at most `affordable_loss`; or `within` if none is worth it. */
int phase_choose_scout(const batch_phase *phase, int within, double allowed_loss, double affordable_loss);
/* For when the rate cannot be measured: the deepest stop at which no job could lose more than allowed. */
int phase_choose_blindly(const batch_phase *phase, double allowed_loss);

#endif

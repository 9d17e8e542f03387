/* Sudden changes in a card's speed, which the speed model's filter would take for hitches: a first frame
 * spent on warming up, or another program on the card. */
#ifndef PART_CONTROL_SETBACK_H
#define PART_CONTROL_SETBACK_H

#include "control/observation.h"

/* Starts as all zeros. */
typedef struct {
    int surprises;  /* frames in a row in which it was grossly faster than believed; negative if slower */
    double shifted; /* the sum of its shifts */
    double worked_s;
    int retries; /* since it last worked at its old speed */
} card_setback;

/* On so little of a frame, overhead makes a card look slow. */
static inline bool is_sliver(double share) { return share < 0.01; }

/* `surprise` has the logarithm of each card's speed over its believed one, give or take a term common to all;
 * UNKNOWN if it was not timed. `shift` gets what to add to the logarithm of each belief, nearly always 0. */
void setbacks_judge(card_setback *cards, int count, const frame_report *frame, const double *surprise,
                    double *shift);

#endif

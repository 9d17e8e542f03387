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
    int trials; /* since it last had its old speed */
    int trial_frames_left;
    double trial_until_s;
} card_setback;

/* On so little of a frame, overhead makes a card look slow. */
static inline bool is_sliver(double share) { return share < 0.01; }

/* A card that rests because it slowed down cannot show that it has recovered, so now and then it needs work.
 */
static inline bool setback_wants_trial(const card_setback *card, double now_s) {
    return card->trial_frames_left > 0 && now_s < card->trial_until_s;
}

/* `surprise` has the logarithm of each card's speed over its believed one, give or take a term common to all;
 * UNKNOWN if it was not timed. `shift` gets what to add to the logarithm of each belief, nearly always 0. */
void setbacks_judge(card_setback *cards, int count, const frame_report *frame, const double *surprise,
                    double *shift);

#endif

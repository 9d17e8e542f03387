/* How much power the cards may draw, and how much work that pays for. */
#ifndef PART_CONTROL_ALLOWANCE_H
#define PART_CONTROL_ALLOWANCE_H

#include "control/allocator.h"

/* Watts are means above idle, and INFINITY where there is no limit. */
struct power_allowance {
    double total_w, card_w[CONTROL_MAX_CARDS];
    double
        scale[CONTROL_MAX_CARDS]; /* real watts for each of the offer's; 0 for a card that does not count */
};

/* Fractions of the time for which the cards may be at work on frames. Above 1, nothing need wait. */
typedef struct {
    double by_total, by_card;
} allowed_duty;

allowed_duty allowance_duty(const power_allowance *allowance, const card_terms *cards, int card_count,
                            const allocation *plan);
/* The fraction of the time for which one card may work at a rung. */
double allowance_card_duty(const power_allowance *allowance, int card, const card_offer *offer, int rung);
/* The highest rung at which the allowance would let a card work most of the time. `allowance` may be NULL. */
int allowance_steady_rung(const power_allowance *allowance, int card, const card_offer *offer);
/* The fraction of its frames that a plan loses by leaving cards waiting. Each card works for its `time` of
 * each frame's GPU time, and that is `duty` of the interval between frames. */
double allowance_loss(const card_terms *cards, int card_count, const double *time, double duty,
                      double interval_s);

static inline double least_duty(allowed_duty duty) { return fmin(duty.by_total, duty.by_card); }

#endif

/* How much power the cards may draw, and how much work that pays for. */
#ifndef PART_CONTROL_ALLOWANCE_H
#define PART_CONTROL_ALLOWANCE_H

#include "control/allocator.h"

/* Watts are means above idle, and INFINITY where there is no limit. */
struct power_allowance {
    double total_w, card_w[CONTROL_MAX_CARDS];
    double scale[CONTROL_MAX_CARDS]; /* real watts for each of the offer's; 0 for a card that does not count */
};

/* Fractions of the time for which the cards may be at work on frames. Above 1, nothing need wait. */
typedef struct {
    double by_total, by_card;
} allowed_duty;

allowed_duty allowance_duty(const power_allowance *allowance, const card_terms *cards, int card_count,
                            const allocation *plan);
/* The fraction of the time for which one card may work at a rung. */
double allowance_card_duty(const power_allowance *allowance, int card, const card_offer *offer, int rung);

static inline double least_duty(allowed_duty duty) { return fmin(duty.by_total, duty.by_card); }

#endif

/* Holds cards to a power budget and a temperature limit by their settings alone, whatever runs on them. It
 * does no I/O, reads no clock and has no globals. docs/limits.md has the method. */
#ifndef PART_RATION_RATION_H
#define PART_RATION_RATION_H

#include "control/controller.h"
#include "control/thermostat.h"
#include "ration/appetite.h"

typedef struct {
    card_appetite appetite; /* the caller tells it the card's settings and readings */

    /* Set by the caller, at any time. */
    double wanted; /* the setting that its jobs ask for; UNKNOWN for the owner's */
    double floor;  /* nothing lower is imposed; may be UNKNOWN */
    double weight;

    /* The answer. */
    double imposed; /* the highest rung that it may have; UNKNOWN for any */
    limit_cause cause;
    bool too_hot; /* over the limit, with nothing left to lower */

    thermostat heat;
    double heated_s;
    double lately_wanted, lately_wanted_s;
    int lowest, coolest, highest_wanted, present, proposed; /* rungs, during a division */
    bool outbid;
} ration_card;

/* Starts as all zeros. */
typedef struct {
    double least_w; /* that the cards would draw at their lowest settings */
    bool unmet;     /* that has been over the budget for some seconds */

    double unmet_for_s, divided_s, may_raise_s;
} ration_plan;

void ration_card_init(ration_card *card, const card_facts *facts);
/* For a card that has lost a control and fallen back on another, or on none. */
void ration_card_set_ladder(ration_card *card, const card_ladder *ladder);

/* Call it about five times a second, with the cards that are there now. */
void ration_divide(ration_plan *plan, ration_card *const *cards, int count, power_limits limits,
                   double now_s);

#endif

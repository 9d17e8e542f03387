/* The way down from full speed: one list of stops for all the cards of a job, each with a setting for every
 * card. Its measure is depth, the logarithm of how many times slower the core clock is than at full speed. */
#ifndef PART_BATCH_ROUTE_H
#define PART_BATCH_ROUTE_H

#include "control/observation.h"

enum { ROUTE_MAX_STOPS = 80, FULL_SPEED = 0 };

/* A card, and how it runs the job at its owner's settings. The readings may be UNKNOWN. */
typedef struct {
    card_ladder ladder;
    double core_mhz, power_w, utilization;
} route_card;

typedef struct {
    double setting[CONTROL_MAX_CARDS]; /* a rung; UNKNOWN for the owner's settings */
    double depth;                      /* the mean over the cards that can be set */
    double critical_depth;             /* of the card that the others would wait for */
    double usual_power;                /* that typical cards would draw, as a fraction of full speed's */
} route_stop;

typedef struct {
    route_stop stops[ROUTE_MAX_STOPS];
    int count;
    double utilization; /* of the busiest card at full speed; 1 if unknown */
    bool by_caps;       /* some depths are guessed from power caps, and so bound nothing */
} batch_route;

/* With no cards, the only stop is FULL_SPEED. */
void route_lay(batch_route *route, const route_card *cards, int card_count);

#endif

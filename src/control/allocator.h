/* Chooses each card's rung and share so that energy, plus a price on late frames, is least. */
#ifndef PART_CONTROL_ALLOCATOR_H
#define PART_CONTROL_ALLOCATOR_H

#include "control/forecast.h"
#include "control/observation.h"

/* What a card is believed to give at each rung. Speed is work a second, in the forecast's unit. */
typedef struct {
    int count;
    double speed[LADDER_MAX_RUNGS], busy_w[LADDER_MAX_RUNGS]; /* above idle */
    double awake_fraction; /* of busy_w, drawn between frames by a card that has any work */
} card_offer;

typedef struct {
    const card_offer *offer; /* NULL for a card that cannot work */
    int pinned_rung;         /* or -1 for a free choice */
    bool full_time;          /* it must work for the whole of each frame */
    bool stays_awake;        /* it must have some work */
    bool was_working;
    bool dozes; /* its driver has been seen to lower the clock by itself */
} card_terms;

typedef struct power_allowance power_allowance;

typedef struct {
    const load_forecast *forecast;
    double period_s;
    double min_speed;          /* all cards together; if it cannot be had, the fastest plan wins */
    double late_price;         /* what a late frame is worth, in frames' energy */
    double margin;             /* frames are taken to be this much heavier than forecast, in log units */
    const double *fixed_share; /* NULL if the work can be split at will */
    unsigned round;            /* counts decisions, so that a search among many cards can take turns */
    /* NULL, or what the plan must keep to. If that does not pay for the rate, the most frames win. */
    const power_allowance *allowance;
    double overhead_s; /* the program's time in a frame that is not GPU time; used only with an allowance */
} frame_demand;

typedef struct {
    int rung[CONTROL_MAX_CARDS]; /* a resting card is parked at its most efficient one */
    double share[CONTROL_MAX_CARDS];
    double speed;
    double cost; /* logarithmic: a difference of 0.01 is worth 1% of the energy */
} allocation;

allocation allocate(const card_terms *cards, int card_count, const frame_demand *demand);

/* Every card at its pinned rung, or else its top one, with shares that finish together. */
allocation allocate_flat_out(const card_terms *cards, int card_count, const double *fixed_share);

/* A card's mean power above idle under a plan. */
double allocation_card_w(const allocation *plan, int card, const card_offer *offer, double work_per_s);

#endif

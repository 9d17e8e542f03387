/* The controller's state, for the files that make it up. */
#ifndef PART_CONTROL_STATE_H
#define PART_CONTROL_STATE_H

#include "control/controller.h"
#include "control/late_price.h"
#include "control/probe.h"

typedef struct {
    frame_sample sample;
    gru_forecaster gru;
    double average;
    double log_unit; /* of work, against the unit that the samples keep */
    forecast_hint hint;
} load_outlook;

typedef struct {
    double margin;        /* frames are taken to be this much heavier than forecast, in log units */
    double worth_moving;  /* the least gain in a plan's cost for which settings change */
    double lower_after_s; /* since a card last moved */
} margin_choice;

static const margin_choice PLAIN_CHOICE = {0, 0.0025, 0.45};

struct controller {
    controller_config config;
    double period_s;
    int card_count;
    card_model cards[CONTROL_MAX_CARDS];
    speed_model speeds;
    load_forecast forecast;
    load_outlook outlook;
    frame_guard guard;
    card_probe probes[CONTROL_MAX_CARDS];

    allocation plan;  /* the rungs asked for */
    allocation split; /* the shares that suit the rungs in force */
    double moved_s[CONTROL_MAX_CARDS];
    double top_speed;
    double busy_until_s; /* when resting a card last did not pay */
    bool has_reserve;    /* shares alone could meet a rise in load, with no wait for clocks */
    late_account lateness;
    margin_choice choice;
    double limit_level[CONTROL_MAX_CARDS]; /* under the paper policy, as a fraction of the default */
    double chosen_s, late_s;               /* when a learned policy last acted, and a frame was last late */
    double recently_late;                  /* the fraction of frames, over some seconds */

    double first_frame_s, cut_s, warm_from_s, decided_s;
    long warm_from_frame;
    unsigned decisions;
    frame_report last_frame;
    double frame_interval_s, overhead_s; /* overhead: the program's time in a frame that is not GPU time */
    double disobeyed_s;                  /* how long the program has kept to shares of its own */
    bool ignores_shares;
    double ignoring_share[CONTROL_MAX_CARDS]; /* its own, when it was found out */
    double offered_share[CONTROL_MAX_CARDS], own_share[CONTROL_MAX_CARDS];
    controller_status status;
};

/* The shares to plan for, or NULL if the allocator may choose them. */
const double *controller_fixed_share(const controller *control);
/* Every card with a free choice of rung. */
void controller_terms(const controller *control, card_terms *terms);

/* Returns NULL if the plain forecast is to be used. */
const forecast_hint *outlook_observe(controller *control, double work, double horizon_s);
/* Without the GRU, the last vector stands in for the next. */
card_vector outlook_next_vector(const controller *control, int card);
void margin_choose(controller *control, double now_s);
/* After a result that is not a number: the plain controller takes over for good. */
void controller_abandon_learned(controller *control);

/* Each returns the rungs that it wants, under a demand that already carries the guard's word. */
allocation policy_part_plan(controller *control, const frame_demand *demand, double now_s);
allocation policy_paper_plan(controller *control, const frame_demand *demand, double now_s);
allocation policy_simple_plan(controller *control, const frame_demand *demand, double now_s);

#endif

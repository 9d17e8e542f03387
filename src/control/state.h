/* The controller's state, for the files that make it up. */
#ifndef PART_CONTROL_STATE_H
#define PART_CONTROL_STATE_H

#include "control/allowance.h"
#include "control/controller.h"
#include "control/late_price.h"
#include "control/probe.h"
#include "control/thermostat.h"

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

typedef struct {
    power_allowance allowance;
    thermostat heat[CONTROL_MAX_CARDS];
    double clock[CONTROL_MAX_CARDS]; /* expected until the next decision */
    double doubt[CONTROL_MAX_CARDS]; /* pacing takes each card to draw this many times what planning does */
    double safe_scale[CONTROL_MAX_CARDS]; /* the doubt times the allowance's scale */
    double duty[CONTROL_MAX_CARDS];       /* over the last few frames that it worked on */
    double used_j[CONTROL_MAX_CARDS];     /* above idle, since the last decision */
    double heat_credit_j[CONTROL_MAX_CARDS];
    double debt_j;                    /* spent beyond the budget, and not yet made up for */
    double reserve;                   /* the fraction of the allowance that is kept for a scene cut */
    double work;                      /* of the last few frames */
    double period_s, waited_period_s; /* as last published, and as it was when the last frame ended */
    double last_start_s, last_end_s, lag_s;
    limit_cause cause; /* at the last decision */
    double holding_s;
    double may_rest_s; /* when a card that keeps its clocks may next be rested */
} limit_keeper;

struct controller {
    controller_config config;
    double period_s;
    int card_count;
    card_model cards[CONTROL_MAX_CARDS];
    speed_model speeds;
    load_forecast forecast;
    load_outlook outlook;
    frame_guard guard;
    limit_keeper keeper;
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
    double last_work;                    /* of that frame, on all cards together */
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

void limits_init(limit_keeper *keeper);
/* Whether there is a limit to keep. Only limits_for_planning may be called if not. */
bool limits_apply(const controller *control);
void limits_observe_frame(controller *control, const frame_report *frame);
/* Works out the allowance, before a decision. */
void limits_update(controller *control, double now_s);
/* Whether the allowance pays for as many frames as the plan would give. */
bool limits_allow(const controller *control, const allocation *plan);
/* NULL if no plan would come up against it. */
const power_allowance *limits_for_planning(const controller *control, const allocation *flat_out);
/* Lengthens the decision's period as far as the allowance requires. Returns what that leaves the cards. */
allowed_duty limits_pace(controller *control, control_decision *decision);
void limits_report(controller *control, allowed_duty duty, bool stalled, double now_s);

/* Each returns the rungs that it wants, under a demand that already carries the guard's word. */
allocation policy_part_plan(controller *control, const frame_demand *demand, double now_s);
allocation policy_paper_plan(controller *control, const frame_demand *demand, double now_s);
allocation policy_simple_plan(controller *control, const frame_demand *demand, double now_s);

#endif

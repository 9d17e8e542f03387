/* The controller: observations in, decisions out. It does no I/O, reads no clock and has no globals, so
 * `part run` and the simulator get the same decisions from the same observations. */
#ifndef PART_CONTROL_CONTROLLER_H
#define PART_CONTROL_CONTROLLER_H

#include "base/error.h"
#include "control/card_model.h"
#include "control/forecaster.h"
#include "control/guard.h"
#include "control/method.h"

typedef enum {
    POLICY_STATIC,
    POLICY_LIMITER,
    POLICY_SIMPLE,
    POLICY_PAPER,
    POLICY_PART,
    POLICY_COUNT
} policy_kind;

const char *policy_name(policy_kind policy);
/* -1 for an unknown name. */
int policy_find(const char *name);

/* Each is 0 for none. They need a policy that paces. */
typedef struct {
    double budget_w; /* for all cards together, in every second */
    double other_w;  /* what is drawn from the budget by cards that this controller does not have */
    double max_temperature_c;
} power_limits;

static inline bool has_power_limits(const power_limits *limits) {
    return limits->budget_w > 0 || limits->max_temperature_c > 0;
}

typedef struct {
    policy_kind policy;
    double fps;
    bool advise_only; /* nothing will be set: say what would be, and split work for the cards as they are */
    control_method method;
    power_limits limits;
} controller_config;

typedef struct {
    double setting[CONTROL_MAX_CARDS]; /* one of the card's rungs; UNKNOWN for the owner's settings */
    double share[CONTROL_MAX_CARDS];
    double flat_out_share[CONTROL_MAX_CARDS]; /* what suits the cards with no governor */
    double period_s;                          /* 0: do not pace */
    bool can_speed_up;                        /* worth waking the controller for a late frame */
    double wake_over_s; /* the budget needs it woken after a frame that took longer; 0: never */
} control_decision;

typedef enum { HELD_BY_NOTHING, HELD_BY_BUDGET, HELD_BY_HEAT, HELD_CAUSES } limit_cause;

typedef struct {
    limit_cause held_by; /* what has kept the rate under what the cards could give, for some seconds now */
    double held_s[HELD_CAUSES];
    double idle_w;   /* of all that counts towards the budget */
    bool under_idle; /* so the budget cannot be met */
    /* Cards that lack a reading that a limit needs. One without power is counted by a guess, or not at all.
     */
    bool no_power[CONTROL_MAX_CARDS], no_temperature[CONTROL_MAX_CARDS], counted[CONTROL_MAX_CARDS];
} limit_status;

typedef struct {
    long frames;
    double missed_s[TARGET_STATES], best_fps;
    /* Against a frame limiter, by the learned models: saved so far, or if only advising, that could be. */
    double saved_j;
    bool learned_failed; /* a network gave something that is not a number, and was put aside */
    limit_status limits;
} controller_status;

enum { NODE_OFFER_POINTS = 12 };

/* What all the cards together would draw under other loads than the present one, for a cluster to choose. */
typedef struct {
    double full_speed_s; /* what the last frame would have taken */
    double usable;       /* the fraction of full speed that the mean load may take, with few frames late */
    double rest_w, power_w[NODE_OFFER_POINTS]; /* at even steps up to that load; UNKNOWN if a card's is */
} node_offer;

/* Watts until the next decision, as pacing under a budget counts them. */
typedef struct {
    double steady_w, busy_w[CONTROL_MAX_CARDS]; /* the second comes on top while a card works */
} node_draw;

typedef struct controller controller;

controller *controller_create(const controller_config *config);
void controller_destroy(controller *control);

/* Returns the card's number, or -1 if there is no room. `memory` may be NULL. */
int controller_add_card(controller *control, const card_facts *facts, const card_memory *memory);
/* For a card that has lost a control and fallen back on another, or on none. */
void controller_set_ladder(controller *control, int card, const card_ladder *ladder);
/* They take effect with the next decision. */
void controller_set_limits(controller *control, power_limits limits);
void controller_set_fps(controller *control, double fps);
/* For a rate that moves in small steps, each of which is no reason to start over. */
void controller_ease_fps(controller *control, double fps);
/* Someone else lets the card have no higher a setting than this; UNKNOWN for any. */
void controller_set_imposed(controller *control, int card, double setting);
/* The card's power readings so far were not of this program's work alone. `idle_w` is as in its facts. */
void controller_forget_power(controller *control, int card, double idle_w);
void controller_drop_card(controller *control, int card);
void controller_remember_card(const controller *control, int card, card_memory *memory);

/* A setting was really written at this time; UNKNOWN stands for the owner's. */
void controller_observe_setting(controller *control, int card, double time_s, double value);
void controller_observe_card(controller *control, int card, const card_report *report);
void controller_observe_frame(controller *control, const frame_report *frame);

/* Call it about ten times a second, and after a late frame. */
void controller_decide(controller *control, double now_s, control_decision *decision);
controller_status controller_report(const controller *control);
/* After a decision. False before the first frame. */
bool controller_offer_node(const controller *control, node_offer *offer);
/* After a decision under a budget. */
node_draw controller_coming_draw(const controller *control);
/* What the forecaster was told of the last frame, for training. */
const frame_sample *controller_last_sample(const controller *control);

#endif

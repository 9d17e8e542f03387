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

typedef struct {
    policy_kind policy;
    double fps;
    bool advise_only; /* nothing will be set: say what would be, and split work for the cards as they are */
    control_method method;
} controller_config;

typedef struct {
    double setting[CONTROL_MAX_CARDS]; /* one of the card's rungs; UNKNOWN for the owner's settings */
    double share[CONTROL_MAX_CARDS];
    double flat_out_share[CONTROL_MAX_CARDS]; /* what suits the cards with no governor */
    double period_s;                          /* 0: do not pace */
    bool can_speed_up;                        /* worth waking the controller for a late frame */
} control_decision;

typedef struct {
    long frames;
    double missed_s[TARGET_STATES], best_fps;
    /* Against a frame limiter, by the learned models: saved so far, or if only advising, that could be. */
    double saved_j;
    bool learned_failed; /* a network gave something that is not a number, and was put aside */
} controller_status;

typedef struct controller controller;

controller *controller_create(const controller_config *config);
void controller_destroy(controller *control);

/* Returns the card's number, or -1 if there is no room. `memory` may be NULL. */
int controller_add_card(controller *control, const card_facts *facts, const card_memory *memory);
/* For a card that has lost a control and fallen back on another, or on none. */
void controller_set_ladder(controller *control, int card, const card_ladder *ladder);
void controller_drop_card(controller *control, int card);
void controller_remember_card(const controller *control, int card, card_memory *memory);

/* A setting was really written at this time; UNKNOWN stands for the owner's. */
void controller_observe_setting(controller *control, int card, double time_s, double value);
void controller_observe_card(controller *control, int card, const card_report *report);
void controller_observe_frame(controller *control, const frame_report *frame);

/* Call it about ten times a second, and after a late frame. */
void controller_decide(controller *control, double now_s, control_decision *decision);
controller_status controller_report(const controller *control);
/* What the forecaster was told of the last frame, for training. */
const frame_sample *controller_last_sample(const controller *control);

#endif

/* Translates between a card and the controller, for live runs and the simulator alike. */
#ifndef PART_GOVERN_BINDING_H
#define PART_GOVERN_BINDING_H

#include "control/controller.h"
#include "gpu/meter.h"
#include "gpu/steward.h"

typedef enum { USE_EITHER, USE_CLOCKS, USE_CAPS } control_choice;

const char *binding_choice_name(control_choice choice);
bool binding_find_choice(const char *name, control_choice *choice, part_error *error);

typedef struct {
    control_choice choice;
    bool hypothetical; /* nothing will be written, so a lack of permission does not count */
} knob_rules;

/* The controls that a policy uses, given the user's choice. */
control_choice binding_choice(policy_kind policy, control_choice wanted);

/* The clock ceiling if it may be used, else the power cap, else none. */
knob_kind binding_knob(const gpu *card, knob_rules rules);
card_ladder binding_ladder(const gpu *card, knob_kind knob);
/* `meter` holds what has been read so far; `idle_w` may be UNKNOWN. */
card_facts binding_facts(const gpu *card, knob_kind knob, const gpu_meter *meter, double idle_w);

card_report binding_report(const gpu_meter *meter, const meter_reading *reading);
static inline limit_kind binding_limit(knob_kind knob) { return knob == KNOB_CAP ? LIMIT_CAP : LIMIT_CORE; }
/* What to ask of the steward for a decided setting. */
gpu_limits binding_wish(const card_ladder *ladder, double setting, const gpu_limits *applied);
/* The applied setting as the controller should hear of it. */
double binding_applied(const gpu_limits *applied, knob_kind knob);

#endif

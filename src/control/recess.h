/* A spell in which the controller is asked for no decision, and the cards work flat out. It goes on
 * observing, as what it sees of speed and power is true, but it must not take the outcome for that of its own
 * plan. */
#ifndef PART_CONTROL_RECESS_H
#define PART_CONTROL_RECESS_H

#include "control/controller.h"
#include "control/late_price.h"

typedef struct {
    late_account lateness;
    double recently_late;
} controller_recess;

/* The program is given the `flat_out_share` of `last`, the latest decision. */
controller_recess controller_begin_recess(controller *control, const control_decision *last, double now_s);
/* Call it in place of controller_decide, after each batch of observations. */
void controller_keep_recess(controller *control, const controller_recess *recess, double now_s);

#endif

#include "control/recess.h"

#include "control/state.h"

#include <string.h>

static const double RESUMING_S = 0.6; /* until the next decision, and for it to act */

controller_recess controller_begin_recess(controller *control, const control_decision *last, double now_s) {
    /* Or the program would seem to ignore its shares, and never be offered the cheapest ones again. */
    memcpy(control->offered_share, last->flat_out_share, sizeof last->flat_out_share);
    for (card_probe *probe = control->probes; probe < control->probes + control->card_count; probe++) {
        if (probe->rung >= 0) probe->allowed_s[probe->anchor] = now_s;
        probe->rung = -1;
    }
    return (controller_recess){control->lateness, control->recently_late};
}

void controller_keep_recess(controller *control, const controller_recess *recess, double now_s) {
    /* Punctual frames at full speed earn no right to late ones, and prove nothing of a lower speed. */
    control->lateness = recess->lateness;
    control->recently_late = recess->recently_late;
    control->guard.window = (guard_window){0};
    control->guard.settled_s = now_s + RESUMING_S;
}

/* Each card's speed against its clock, speed = scale * clock^exponent, tracked by one Kalman filter.
 * A frame's work is unknown, so only two comparisons say anything: cards within one frame, and one
 * card just before and after a probe has moved its clock. */
#ifndef PART_CONTROL_SPEED_MODEL_H
#define PART_CONTROL_SPEED_MODEL_H

#include "control/observation.h"
#include "control/setback.h"

enum { SPEED_STATES = 2 * CONTROL_MAX_CARDS, SPEED_RUN_FRAMES = 48 };

/* The last frames that a card did at one clock. */
typedef struct {
    double log_clock, from_s, to_s;
    double log_cost[SPEED_RUN_FRAMES];
    int count;
} clock_run;

typedef struct {
    int card_count;
    double state[SPEED_STATES]; /* for each card, log scale then exponent */
    double covariance[SPEED_STATES][SPEED_STATES];
    double noise_variance, updated_s;
    clock_run before[CONTROL_MAX_CARDS], after[CONTROL_MAX_CARDS];
    double probed_s[CONTROL_MAX_CARDS];
    card_setback setbacks[CONTROL_MAX_CARDS];
} speed_model;

void speed_model_init(speed_model *model);
/* `exponent` is one remembered from an earlier run, or UNKNOWN. */
void speed_model_add_card(speed_model *model, double exponent);

/* `clock` is UNKNOWN for a card whose clock in this frame is in doubt. */
void speed_model_observe(speed_model *model, const frame_report *frame, const double *clock);
/* The card's next move is made for no reason to do with the load, so it can be learned from. */
void speed_model_expect_probe(speed_model *model, int card, double now_s);
/* The clock that was taken for `believed` was really `actual`, which says nothing about the exponent. */
void speed_model_relabel(speed_model *model, int card, double believed, double actual);
/* The load has jumped: frames from before say nothing about those after. */
void speed_model_forget_runs(speed_model *model);

double speed_model_speed(const speed_model *model, int card, double clock);
double speed_model_exponent(const speed_model *model, int card);

#endif

/* A card's power against its clock x (a fraction of the maximum), fitted while it runs:
 *
 *   voltage   v(x) = 1 + rise * max(0, x - knee), with the corner slightly rounded
 *   busy      Q(x) = scale * (static + (1 - static) * x * v(x)^2 / v(1)^2), above idle
 *   power          = idle + Q(x) * (awake + (1 - awake) * duty) for a card with work, else idle */
#ifndef PART_CONTROL_POWER_MODEL_H
#define PART_CONTROL_POWER_MODEL_H

#include "base/number.h"

enum { POWER_LOG_SCALE, POWER_STATIC, POWER_KNEE, POWER_RISE, POWER_AWAKE, POWER_IDLE, POWER_PARAMETERS };
enum { POWER_CLOCK_BINS = 40, POWER_DUTY_BINS = 3, POWER_BINS = POWER_CLOCK_BINS * POWER_DUTY_BINS + 1 };

/* Mean power at about one clock and duty. A duty of 0 is a resting card. */
typedef struct {
    double clock, duty, power_w, weight_s;
} power_point;

typedef struct {
    double fit[POWER_PARAMETERS], prior[POWER_PARAMETERS], prior_spread[POWER_PARAMETERS];
    power_point bins[POWER_BINS];
    /* How much harder the program now drives the card than when the bins were filled. Without it, a
     * change of scene would bend the curve at whichever clock happened to be in use. */
    double activity;
    bool stale; /* there are points that the fit has not seen */
} power_model;

/* Either figure may be UNKNOWN. */
void power_model_init(power_model *model, double rated_w, double idle_w);
void power_model_add(power_model *model, power_point point);
/* Fades old points, so that they are measured again in time. */
void power_model_age(power_model *model, double elapsed_s);
void power_model_fit(power_model *model);

void power_model_fill_busy_w(const power_model *model, const double *clocks, int count, double *out_w);
double power_model_awake_fraction(const power_model *model);
double power_model_idle_w(const power_model *model);
/* Seconds of evidence within `distance` of a clock. */
double power_model_evidence_s(const power_model *model, double clock, double distance);

#endif

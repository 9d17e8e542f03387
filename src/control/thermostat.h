/* Turns a limit on one card's temperature into a limit on its power. */
#ifndef PART_CONTROL_THERMOSTAT_H
#define PART_CONTROL_THERMOSTAT_H

#include "base/number.h"

typedef struct {
    double smooth_c, earlier_c; /* two averages of the readings; their gap shows the trend */
    double recent_w;
    double holding_w; /* the power that would keep the temperature where it is */
    double unread_s;  /* since the last reading */
} thermostat;

static const thermostat THERMOSTAT_UNREAD = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, 0};

typedef struct {
    double temperature_c; /* may be UNKNOWN */
    double power_w, rated_w, elapsed_s;
} heat_reading;

void thermostat_update(thermostat *heat, const heat_reading *reading, double max_c);
/* Idle power included; INFINITY while the temperature is unknown. */
double thermostat_allowed_w(const thermostat *heat, double max_c);

#endif

/* A year of a fleet's work, at the reference settings and tuned. Both do the same work. */
#ifndef PART_TUNE_FLEET_H
#define PART_TUNE_FLEET_H

#include "tune/analysis.h"

enum { HOURS_A_YEAR = 8760 };

typedef struct {
    double cards;
    double hours; /* that each is busy in a year, at the reference settings */
    double price_per_kwh, co2_g_per_kwh;
    double pue; /* the site's energy for each unit of the machines' */
} fleet_plan;

/* What stands in for each figure that a user leaves UNKNOWN. */
#define FLEET_ASSUMED ((fleet_plan){1, HOURS_A_YEAR, 0.2, 400, 1})

fleet_plan fleet_complete(fleet_plan given);

typedef struct {
    double kwh, cost, co2_kg;
} fleet_bill;

typedef struct {
    fleet_bill reference, tuned, saved;
    double extra_hours, extra_cards; /* either one makes up for the throughput lost */
} fleet_year;

/* With each workload at its own best setting. The figures are UNKNOWN if the group compares none. */
fleet_year fleet_year_of(const gpu_group *group, fleet_plan given);

#endif

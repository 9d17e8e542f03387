#ifndef PART_APPS_ANALYZE_PRINT_H
#define PART_APPS_ANALYZE_PRINT_H

#include "tune/fleet.h"

/* The yearly figures are printed only if some part of the fleet is given. */
void print_analysis(const analysis *result, fleet_plan fleet, bool with_points);

#endif

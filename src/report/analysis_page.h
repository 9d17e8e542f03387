#ifndef PART_REPORT_ANALYSIS_PAGE_H
#define PART_REPORT_ANALYSIS_PAGE_H

#include "formats/json.h"
#include "tune/fleet.h"

/* A page that stays small: of a large analysis it draws an even sample, and says so. */
bool analysis_page_write(const char *path, const analysis *result, fleet_plan fleet, part_error *error);

enum { PAGE_MAX_GROUPS = 24 };

/* What its script draws; NULL without memory. */
json_t *analysis_chart_data(const analysis *result, fleet_plan fleet);

#endif

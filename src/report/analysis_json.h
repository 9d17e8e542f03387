#ifndef PART_REPORT_ANALYSIS_JSON_H
#define PART_REPORT_ANALYSIS_JSON_H

#include "formats/json.h"
#include "tune/fleet.h"

#include <stdio.h>

/* A "part-analysis" document, written piece by piece, as it may be large. */
bool analysis_json_write(FILE *stream, const analysis *result, fleet_plan fleet, bool with_points,
                         part_error *error);

/* Its pieces, which the page shares. */
json_t *encode_group(const gpu_group *group, fleet_plan fleet);
json_t *encode_series(const sweep_series *series, const tune_objective *objective);

#endif

/* What `part run --measure` found. */
#ifndef PART_APPS_RUN_MEASURED_H
#define PART_APPS_RUN_MEASURED_H

#include "formats/json.h"
#include "govern/alternation.h"

void print_measured(const alternation_result *result, double target_fps);
json_t *encode_measured(const alternation_result *result);

#endif

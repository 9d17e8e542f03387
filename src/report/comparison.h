/* The results of several policies in one experiment. */
#ifndef PART_REPORT_COMPARISON_H
#define PART_REPORT_COMPARISON_H

#include "formats/json.h"
#include "sim/experiment.h"

typedef struct {
    const experiment *setup;
    sim_result *policies;
    int count;
} comparison;

/* NULL if the policy was not run. */
const sim_result *comparison_find(const comparison *results, int policy);
/* Energy for each frame against a baseline's; UNKNOWN if either was not run. */
double comparison_energy_ratio(const comparison *results, int policy, int baseline);
json_t *comparison_to_json(const comparison *results, bool with_points);

#endif

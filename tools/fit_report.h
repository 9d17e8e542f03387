/* How well a curve matches every workload of a sweep. */
#ifndef PART_TOOLS_FIT_REPORT_H
#define PART_TOOLS_FIT_REPORT_H

#include "fit.h"

/* An object with "fitted", "left_out" and "skipped" workloads, and the "left_out_mean". */
json_t *fit_report_new(const card_curve *curve, const sweep_set *set, const workload *const *fitted,
                       int fitted_count, part_error *error);
void fit_report_print(const json_t *report);

#endif

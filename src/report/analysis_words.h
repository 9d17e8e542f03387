/* What the terminal, the JSON and the page say of an analysis in the same words. */
#ifndef PART_REPORT_ANALYSIS_WORDS_H
#define PART_REPORT_ANALYSIS_WORDS_H

#include "tune/fleet.h"

typedef struct {
    char text[768];
} analysis_words;

/* For a group whose workloads were tried at different settings. */
#define SWEEP_ADVICE "To find one, run the same full sweep of each (part tune --sweep core)."

/* Says so where a clock was observed rather than set. */
limits_text point_describe(const series_point *point);
/* A member's workload, with its recipe if another member has the same name. */
analysis_words member_describe(const gpu_group *group, int member);
analysis_words analysis_goal(const tune_objective *objective);
/* Every assumption behind the yearly figures. */
analysis_words fleet_describe(fleet_plan given, const tune_objective *objective);

/* Passes on a line for each reason to doubt the results. */
void analysis_warn(const analysis *result, const notifier *to);

#endif

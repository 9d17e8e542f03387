/* Many judged series, by GPU: what tuning each workload earns, and the one setting that serves them all. */
#ifndef PART_TUNE_ANALYSIS_H
#define PART_TUNE_ANALYSIS_H

#include "tune/series.h"

/* What it takes to do the work of one hour at the reference settings, when each workload has an equal share
 * of that hour. */
typedef struct {
    double hours, gpu_wh, host_wh; /* the host's is what the objective counts */
    double margin_wh;              /* of the saving against the reference; UNKNOWN without repeats */
} work_cost;

/* One model of card under one set of conditions: host, driver, platform and number of cards. */
typedef struct {
    char *label; /* the model, and whichever conditions set it apart */
    const sweep_series **members;
    int count;
    int compared; /* members that have a best and a reference; only they count below */
    work_cost reference, each_tuned;

    bool tried_apart;           /* no setting but the reference was tried in all the members */
    const series_point *shared; /* in one of the members; NULL if so, or if no setting is allowed in all */
    work_cost all_shared;
    double worst_throughput_lost,
        worst_merit_lost; /* under it: against the reference; against a member's best */
} gpu_group;

typedef struct {
    tune_objective objective;
    const sweep_series **series; /* group by group */
    int series_count;
    long rows;
    gpu_group *groups;
    int group_count;
} analysis;

/* The set must have been judged, and outlive the analysis. Free it even on failure. */
bool analysis_make(const series_set *set, const tune_objective *objective, analysis *result,
                   part_error *error);
void analysis_free(analysis *result);

series_gain work_gain(work_cost reference, work_cost tuned);
double work_saving_margin(work_cost reference, work_cost tuned);

/* The host power, for each card, that would take back all that the cards save; UNKNOWN if none would. */
double group_break_even_w(const gpu_group *group);
/* The energy saved beside a host that draws `host_w` for each card: at the recommended settings, and at those
 * that save most given that host. */
void group_savings_with_host(const gpu_group *group, double host_w, double *as_recommended, double *retuned);

/* Marks each stable point that no other beats in both power and throughput. The caller frees the result; NULL
 * without memory. */
bool *series_pareto_front(const sweep_series *series);

#endif

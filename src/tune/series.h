/* Trials gathered by setting, and the verdict on them: the best, and those that cannot be told from it. */
#ifndef PART_TUNE_SERIES_H
#define PART_TUNE_SERIES_H

#include "base/statistics.h"
#include "formats/sweep.h"
#include "tune/objective.h"

typedef struct {
    gpu_limits setting;
    int runs, failures;           /* that gave figures; that did not */
    trial_status failure;         /* the latest, or TRIAL_OK */
    estimate power_w, throughput; /* the cards' power */
    estimate merit;               /* by the objective */
    double host_w, observed_core_mhz, temperature_c;

    /* From series_judge. A setting that failed even once is unstable, and is never the best. */
    bool allowed; /* stable, measured, and within the slowdown */
    bool ties_best;
} series_point;

/* Whether results moved with time or heat, beyond what the settings explain. */
typedef struct {
    bool checked, found;
    double merit_change, temperature_change_c; /* from the first trial to the last; the first is a fraction */
} series_drift;

/* One workload on one model of card on one host. */
typedef struct {
    const char *gpu, *workload, *unit, *host, *driver, *platform;
    series_point *points; /* in the order first seen */
    int point_count;

    /* From series_judge; -1 for none. The reference is the default settings, else the highest there are. */
    int reference, best;
    bool spread_known; /* there were repeats, so ties mean something */
    series_drift drift;
} sweep_series;

typedef struct series_set series_set;

series_set *series_set_create(const tune_objective *objective);
void series_set_destroy(series_set *set);
/* A sweep_visitor, whose context is the set. */
bool series_set_add(void *set, const sweep_row *row, part_error *error);
/* Works out everything from the rows so far. More may be added afterwards, and judged again. */
bool series_judge(series_set *set, part_error *error);

int series_count(const series_set *set);
/* Valid until the next row is added. */
const sweep_series *series_at(const series_set *set, int index);

#endif

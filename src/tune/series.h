/* Trials gathered by setting, and the verdict on them: the best, and those that cannot be told from it. */
#ifndef PART_TUNE_SERIES_H
#define PART_TUNE_SERIES_H

#include "base/statistics.h"
#include "formats/sweep.h"
#include "tune/objective.h"

typedef struct {
    gpu_limits setting;
    int runs, failures;           /* that gave figures; that did not */
    trial_status failure;         /* the latest, or TRIAL_OK; TRIAL_NOT_SET only if there is no other */
    bool unstable;                /* it failed while it was in force; not being set says nothing of it */
    estimate power_w, throughput; /* the cards' power */
    estimate merit;               /* by the objective */
    double host_w, observed_core_mhz, temperature_c;
    double energy_margin; /* of the energy for a unit of work, as a fraction of it */

    /* From series_judge. An unstable setting is never the best. */
    bool allowed;        /* stable, measured, and within the slowdown */
    bool ties_best;      /* false for the best itself */
    bool clock_observed; /* setting.core_mhz is what the card ran at; what was set is not known */
} series_point;

/* Why a setting cannot be recommended, else TRIAL_OK. */
static inline trial_status series_point_status(const series_point *point) {
    return point->unstable || point->runs == 0 ? point->failure : TRIAL_OK;
}

/* Whether results moved with time or heat, beyond what the settings explain. */
typedef struct {
    bool checked, found;
    double merit_change, temperature_change_c; /* from the first trial to the last; the first is a fraction */
} series_drift;

/* One workload on one model of card on one host. */
typedef struct {
    const char *gpu, *workload, *unit, *host, *driver, *platform, *recipe;
    series_point *points; /* in the order first seen */
    int point_count;
    int row_count, incomplete_rows; /* the latter claim no failure, yet lack a power or a throughput */
    double gpu_count, cpu_load, cpu_mhz;
    bool clocks_observed; /* its core_mhz column was taken to hold observed clocks */

    /* From series_judge; -1 for none. The reference is the default settings, else the highest there are. */
    int reference, best;
    const char *problem; /* why there is no best, else NULL */
    bool spread_known;   /* there were repeats, so ties mean something */
    series_drift drift;
} sweep_series;

typedef struct series_set series_set;

series_set *series_set_create(const tune_objective *objective);

typedef enum { CLOCKS_SET, CLOCKS_INFERRED, CLOCKS_OBSERVED } clock_reading;

/* For rows from many sources, rather than from one run of tuning. */
typedef struct {
    clock_reading clocks; /* what a foreign row's core_mhz is */
    bool keep_apart;      /* rows that differ in driver, platform, recipe or number of cards */
    gpu_limits baseline;  /* the reference has these controls; NO_LIMITS leaves it to the rule above */
} series_options;

/* Call before adding rows. */
void series_set_configure(series_set *set, const series_options *options);
void series_set_destroy(series_set *set);
/* A sweep_visitor, whose context is the set. */
bool series_set_add(void *set, const sweep_row *row, part_error *error);
/* Works out everything from the rows so far. More may be added afterwards, and judged again. */
bool series_judge(series_set *set, part_error *error);

int series_count(const series_set *set);
/* Valid from series_judge until the next row is added. */
const sweep_series *series_at(const series_set *set, int index);

/* A point against the reference, as fractions; UNKNOWN without one. Energy is for a unit of work, and is what
 * the objective counts. */
typedef struct {
    double energy_saved, throughput_lost, power_saved;
} series_gain;

series_gain series_gain_of(const sweep_series *series, const series_point *point,
                           const tune_objective *objective);
/* Half the width of the 95% interval of energy_saved; UNKNOWN unless the point and the reference have
 * repeats. */
double series_saving_margin(const sweep_series *series, const series_point *point,
                            const tune_objective *objective);

#endif

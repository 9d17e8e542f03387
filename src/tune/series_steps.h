/* The steps of judging one series. For src/tune only. */
#ifndef PART_TUNE_SERIES_STEPS_H
#define PART_TUNE_SERIES_STEPS_H

#include "base/hash_index.h"
#include "tune/series.h"

/* A row, as small as it can be: there may be millions. */
typedef struct {
    gpu_limits setting;
    double power_w, throughput, started_s;
    float host_w, observed_core_mhz, temperature_c;
    int next;  /* the series' next trial in the set */
    int point; /* in the series */
    unsigned char status;
    bool is_foreign;
} series_trial;

typedef struct {
    sweep_series *series;
    const tune_objective *objective;
    const series_options *options;
    series_trial **trials; /* series->row_count of them */
    double *clocks_mhz; /* for each trial, the core_mhz that its point has; NULL if it is the trial's own */
    double *critical_t; /* by degrees of freedom, up to SERIES_MAX_DEGREES; 0 until it is needed */
} series_work;

enum { SERIES_MAX_DEGREES = 1000 }; /* Student's t hardly changes beyond */

static inline bool trial_has_figures(const series_trial *trial) {
    return trial->status == TRIAL_OK && is_known(trial->power_w) && is_known(trial->throughput);
}

static inline double trial_merit(const series_trial *trial, const tune_objective *objective) {
    return objective_merit(objective, objective_power_w(objective, trial->power_w, trial->host_w),
                           trial->throughput);
}

/* Those that return false have run out of memory. In order: */
bool series_read_clocks(series_work *work);
bool series_gather(series_work *work); /* series->points has room for a point for each trial */
void series_choose(const series_work *work);
bool series_check_drift(const series_work *work);

/* An index of `points` by their settings; see hash_index.h for the results. */
int series_index_enter(hash_index *index, const series_point *points, int fresh);
int series_index_find(const hash_index *index, const series_point *points, const series_point *wanted);

/* Half the width of a 95% interval, in standard errors. */
double series_critical_t(const series_work *work, int degrees);

#endif

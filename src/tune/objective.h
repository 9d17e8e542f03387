/* What makes one setting better than another. */
#ifndef PART_TUNE_OBJECTIVE_H
#define PART_TUNE_OBJECTIVE_H

#include "base/error.h"

typedef enum {
    OBJECTIVE_EFFICIENCY,   /* most throughput for each watt */
    OBJECTIVE_ENERGY_DELAY, /* least energy times time, for a unit of work */
    OBJECTIVE_SLOWDOWN,     /* least energy for a unit of work, within a slowdown */
} objective_kind;

typedef struct {
    objective_kind kind;
    double slowdown;    /* the fraction of the default settings' throughput that may be lost */
    bool measured_host; /* count each trial's host power, from RAPL, beside the cards' */
    double host_w;      /* and this much more, whatever the setting; 0 for nothing */
} tune_objective;

const char *objective_name(objective_kind kind);
bool objective_find(const char *name, objective_kind *kind, part_error *error);

/* The power that the objective counts. UNKNOWN if it needs the host's, and that is. */
double objective_power_w(const tune_objective *objective, double gpu_w, double measured_host_w);
/* Higher is better. `power_w` is from objective_power_w; the slowdown's bound is not looked at. */
double objective_merit(const tune_objective *objective, double power_w, double throughput);
bool objective_allows(const tune_objective *objective, double throughput, double default_throughput);

#endif

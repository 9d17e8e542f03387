/* Sweeps: the power and throughput of workloads, measured at several clocks or power limits. */
#ifndef PART_TOOLS_SWEEP_H
#define PART_TOOLS_SWEEP_H

#include "base/error.h"

enum { SWEEP_MAX_WORKLOADS = 1000, SWEEP_MAX_POINTS = 2000, SWEEP_MIN_POINTS = 3 };

typedef struct {
    double limit_w, core_mhz, mem_mhz, power_w, throughput; /* all but the power may be unknown */
} sweep_point;

typedef struct {
    char gpu[128], name[128];
    sweep_point *points; /* by rising clock, or by rising power where there are no clocks */
    int count;
    bool has_clocks;
    bool copied_throughput; /* another workload has the very same column, so it is ignored in both */
} workload;

typedef struct {
    workload *workloads;
    int count;
    int incomplete_rows; /* without a power or a throughput, and so left out */
} sweep_set;

/* Keeps only the rows that lie on one curve; a row that draws over `max_w` is taken not to have held its
 * clock. Free the set even on failure. */
bool sweep_read(char *const *paths, int path_count, double max_w, sweep_set *set, const notifier *notes,
                part_error *error);
void sweep_free(sweep_set *set);

/* `name` is WORKLOAD or GPU/WORKLOAD. */
const workload *sweep_find(const sweep_set *set, const char *name, part_error *error);

/* Per cent of throughput gained for each per cent of clock, by least squares; may be unknown. */
double workload_clock_response(const workload *load);

#endif

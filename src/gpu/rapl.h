/* The energy of the host's processors and memory, from RAPL. */
#ifndef PART_GPU_RAPL_H
#define PART_GPU_RAPL_H

#include "gpu/sysfs.h"

enum { RAPL_MAX_ZONES = 32 };

typedef struct {
    struct {
        char folder[SYSFS_PATH_BYTES];
        double range_j, counter_j;
    } zones[RAPL_MAX_ZONES];
    int zone_count;
    double energy_j;
} rapl_meter;

/* Fails if there is no zone, or one that this user may not read. */
bool rapl_open(rapl_meter *meter, part_error *error);
/* Since the opening; UNKNOWN if a zone did not answer. Counters wrap, so call it at least once a minute. */
double rapl_energy_j(rapl_meter *meter);

#endif

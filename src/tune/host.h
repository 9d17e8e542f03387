/* What a trial records of the machine around the cards. */
#ifndef PART_TUNE_HOST_H
#define PART_TUNE_HOST_H

#include "gpu/gpu.h"

typedef struct {
    char name[128], platform[128], kernel[80];
} host_facts;

host_facts host_describe(void);

typedef struct {
    char text[128];
} driver_text;

/* Such as "nvidia 580.65" or "amd, Linux 6.12.9". */
driver_text host_name_driver(const host_facts *host, const gpu *card);

typedef struct {
    double busy, total;
} cpu_ticks;

cpu_ticks host_cpu_ticks(void);
/* From 0 to 1, over all processors; UNKNOWN if no tick lies between the two. */
double host_cpu_load(cpu_ticks before, cpu_ticks after);
/* The mean over all processors, or UNKNOWN. */
double host_cpu_mhz(void);

#endif

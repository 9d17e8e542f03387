/* Parsers for amdgpu's tables. They touch no file. */
#ifndef PART_GPU_AMD_TABLES_H
#define PART_GPU_AMD_TABLES_H

#include "gpu/gpu.h"

/* Rows such as "1: 900Mhz *", or "1: 900MHz 912mV" with a voltage, by their number. */
typedef struct {
    int count;
    double mhz[GPU_MAX_LEVELS], mv[GPU_MAX_LEVELS];
    double current_mhz; /* of the last starred row */
} amd_levels;

typedef struct {
    amd_levels core;
    double offset_mhz;    /* RDNA4 only */
    double range_low_mhz; /* of the clock, or of the offset */
} amd_overdrive;

/* Both cut up their text. */
amd_levels amd_parse_levels(char *pp_dpm_sclk);
amd_overdrive amd_parse_overdrive(char *pp_od_clk_voltage);

/* What gpu_metrics holds; everything is unknown unless the layout is version 1.3. */
gpu_sample amd_parse_metrics(const unsigned char *bytes, int size);

#endif

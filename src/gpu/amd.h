#ifndef PART_GPU_AMD_H
#define PART_GPU_AMD_H

#include "gpu/gpu.h"

/* RDNA4 publishes no maximum clock, only an offset; its ceilings are stated as offsets from this. */
enum { AMD_OFFSET_BASE_MHZ = 3000 };

/* `device` is the card's PCI folder. NULL when out of memory. */
gpu *amd_create(const char *device);

#endif

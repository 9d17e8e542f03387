#ifndef PART_GPU_INTEL_H
#define PART_GPU_INTEL_H

#include "gpu/gpu.h"

/* `drm` is the card's folder under class/drm, `driver` "i915" or "xe". NULL when out of memory. */
gpu *intel_create(const char *drm, const char *driver);

#endif

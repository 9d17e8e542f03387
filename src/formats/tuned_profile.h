/* A tuned profile: the setting that suits one workload on one model of card. */
#ifndef PART_FORMATS_TUNED_PROFILE_H
#define PART_FORMATS_TUNED_PROFILE_H

#include "base/error.h"
#include "base/gpu_limits.h"

typedef struct {
    char gpu[128], workload[128], objective[64];
    gpu_limits setting;
    /* As measured; any may be UNKNOWN. The last two are fractions, against the default settings. */
    double power_w, throughput, energy_saved, throughput_lost;
} tuned_profile;

bool tuned_profile_read(const char *path, tuned_profile *profile, part_error *error);
bool tuned_profile_write(const char *path, const tuned_profile *profile, part_error *error);

#endif

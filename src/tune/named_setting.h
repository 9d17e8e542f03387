/* Settings and cards as people put them in the names of files and folders: A100/powercap_150, v100_975MHz. */
#ifndef PART_TUNE_NAMED_SETTING_H
#define PART_TUNE_NAMED_SETTING_H

#include "base/error.h"
#include "base/gpu_limits.h"

typedef struct {
    gpu_limits setting;
    double cap_percent; /* of the default cap, or UNKNOWN */
    bool has_setting;   /* also true for "default", which sets nothing */
    char gpu[64];       /* a model that PART knows by its spelling, or "" */
    char lead[64];      /* the name that comes just before the setting, or "" */
} named_setting;

/* Two values for one control, two models of card, or a percentage of something unknown are an error. */
bool named_setting_read(const char *name, named_setting *found, part_error *error);

#endif

/* What `part run` was asked to do. */
#ifndef PART_GOVERN_CONFIG_H
#define PART_GOVERN_CONFIG_H

#include "base/privilege.h"
#include "govern/binding.h"
#include "gpu/selection.h"

typedef struct {
    double fps;
    policy_kind policy;
    control_method method;
    control_choice control;
    bool apply;
    gpu_selection selection;
    char *const *program;   /* ends with NULL */
    const char *trace_path; /* or NULL */
    const char *state;
    const invoking_user *user;
    notifier notes;
} run_config;

#endif

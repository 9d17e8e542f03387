/* What `part run` was asked to do. */
#ifndef PART_GOVERN_CONFIG_H
#define PART_GOVERN_CONFIG_H

#include "base/privilege.h"
#include "batch/batch.h"
#include "formats/tuned_profile.h"
#include "govern/binding.h"
#include "govern/goal.h"
#include "gpu/selection.h"

typedef enum { RUN_FRAMES, RUN_BATCH, RUN_PROFILE, RUN_RECORD } run_kind;

typedef struct power_watch power_watch;

typedef struct {
    run_kind kind;
    /* Unless NULL, this changes fps, batch.slowdown and the limits during the run, on the main thread. */
    power_watch *power;
    /* For frames. */
    double fps;
    policy_kind policy;
    control_method method;
    double budget_w, max_temperature_c; /* of the governed cards together, and of each; 0 for no limit */
    bool measure;                       /* alternate with a frame limiter alone, to measure the saving */
    bool no_hooks;                      /* leave the Vulkan layer and the OpenGL hook out of the program */
    /* For the other two. */
    batch_config batch;
    const char *profile_path;
    tuned_profile profile;
    progress_reader *progress; /* of the program's output; NULL leaves its streams alone */

    control_choice control;
    bool apply;
    gpu_selection selection;
    const char *name;       /* by which partd and profiles know the program; NULL for its file's */
    double priority;        /* among the user's own jobs, under partd's budget; 0 for the usual */
    char *const *program;   /* ends with NULL */
    const char *trace_path; /* or NULL */
    const char *state;
    const invoking_user *user;
    notifier notes;
} run_config;

#endif

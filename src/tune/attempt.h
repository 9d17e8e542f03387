/* One run of the program at one setting. */
#ifndef PART_TUNE_ATTEMPT_H
#define PART_TUNE_ATTEMPT_H

#include "formats/sweep.h"
#include "tune/throughput.h"
#include "tune/workbench.h"

#include <stdio.h>

typedef struct {
    gpu_limits setting;
    const throughput_source *source;
    double timeout_s;       /* may be INFINITY */
    double default_power_w; /* of all the cards, at the default settings; may be UNKNOWN */
    FILE *log;              /* for the program's output, or NULL */
    void (*on_tick)(void *context);
    void *context;
} attempt_request;

typedef enum {
    ATTEMPT_DONE,        /* the status says how it went */
    ATTEMPT_REFUSED,     /* a control turned out not to work, so the program was not run */
    ATTEMPT_INTERRUPTED, /* it says nothing of the setting */
    ATTEMPT_FAILED,
} attempt_outcome;

typedef struct {
    trial_status status;
    part_error cause; /* of any status but TRIAL_OK */
    time_span run;
    double started_s;     /* since 1970; UNKNOWN if it never started */
    double unset_until_s; /* the last time in the run that a card did not have the setting */
    throughput_figure throughput;
    double cpu_load, cpu_mhz;
} attempt_result;

/* Afterwards the bench's logs cover the run. */
attempt_outcome attempt_run(workbench *bench, const attempt_request *request, attempt_result *result,
                            part_error *error);

#endif

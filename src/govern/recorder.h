/* `part record`: every selected card's readings, with or without a program. Nothing is set or paced. */
#ifndef PART_GOVERN_RECORDER_H
#define PART_GOVERN_RECORDER_H

#include "govern/summary.h"

/* Each call returns false to end the recording. */
typedef struct {
    bool (*begin)(void *context); /* once the program, if there is one, has started */
    bool (*take)(void *context, const trace_row *row);
    /* Always follows `begin`, perhaps long before the program ends. `frames` has those of no card too. */
    void (*end)(void *context, const run_monitor *frames);
    void *context;
} row_sink;

typedef struct {
    run_config run; /* of the kind RUN_RECORD; its program may be empty */
    double duration_s;
    row_sink sink;
} record_config;

/* As session_run. A program is left to run on when the recording ends. Without one, a signal ends it. */
bool recorder_run(const record_config *config, run_summary *summary, part_error *error);

#endif

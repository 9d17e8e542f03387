/* What a run aims at. The session keeps the program, the cards and their safety; its target decides. */
#ifndef PART_GOVERN_TARGET_H
#define PART_GOVERN_TARGET_H

#include "govern/job.h"
#include "govern/link.h"
#include "govern/summary.h"
#include "govern/tap.h"

typedef struct {
    const run_config *config;
    run_summary *summary;
    gpu_roster roster;
    client_link link;
    child_job job;
    output_tap *tap; /* NULL unless the program's output is read */
    double look_at_s, look_wait_s;
} run_context;

/* Each call gets the target's own state: `state_bytes` that start as zeros. */
typedef struct {
    size_t state_bytes;
    /* The cards have been found, and none has been claimed. */
    bool (*open)(void *state, run_context *run, part_error *error);
    /* The plan that a program starts with when it connects through libpart. Optional: unpaced. */
    channel_plan (*first_plan)(const run_config *config);
    /* Ten times a second, and after any event. The roster's news is fresh. */
    void (*govern)(void *state, bool hands_off, double now_s);
    /* The program that was connected through libpart has gone. */
    void (*forget_client)(void *state);
    /* Ten times a second for each card: completes its row of the trace. */
    void (*record)(void *state, roster_entry *entry, trace_row *row);
    /* How the run is going, for partd, which a recording does not join. */
    job_report (*report)(const void *state);
    /* The program has ended, and the summary has its cards and their energy. */
    void (*summarize)(void *state);
    /* Optional. Also called if `open` failed, or was never reached. */
    void (*close)(void *state);
} run_target;

extern const run_target FRAME_TARGET, BATCH_TARGET, PROFILE_TARGET, RECORD_TARGET;

/* For a program that names no GPU: adopts those on which it has a process. Listing processes is slow on some
 * drivers, so it is done ever less often, down to once in `longest_wait_s`. */
void target_look_for_cards(run_context *run, bool at_once, double longest_wait_s, double now_s);

#endif

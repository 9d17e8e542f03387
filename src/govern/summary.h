/* What a run came to, and the rows of its trace. Any number may be UNKNOWN. */
#ifndef PART_GOVERN_SUMMARY_H
#define PART_GOVERN_SUMMARY_H

#include "formats/trace.h"
#include "govern/alternation.h"
#include "govern/roster.h"

typedef struct {
    char id[GPU_ID_BYTES], name[128];
    knob_kind knob;
    double mean_setting; /* that was set, or would have been, while frames came */
    gpu_limits held;     /* by a profile, or that would have been */
    gpu_limits allowed;  /* through partd: the lowest ceilings that were under the card's own */
    double energy_j, utilization, fps, latency_ms, share;
    double own_energy_j; /* as partd apportions it among the card's jobs */
    const char *energy_source, *counter_fault;
    int writes;
    bool failed, lost_control, was_shared;
} card_summary;

typedef struct {
    int exit_status;
    int end_signal;   /* that killed the program, or 0 */
    bool interrupted; /* by Ctrl-C */
    double duration_s, fps, energy_j;
    bool energy_complete; /* every governed card reported its energy */
    long frames, late_frames;
    double missed_s[TARGET_STATES], best_fps, paused_s;
    double held_s[HELD_CAUSES]; /* under the target, by --budget or --max-temp */
    /* A fraction of what a frame limiter alone would use, or a batch job at full speed. */
    double estimated_saving;
    alternation_result measured; /* with --measure */
    double work, work_per_s;
    char work_unit[32];
    batch_status batch;
    part_error no_work, lost_output; /* why, if so */
    bool restored, through_partd;
    card_summary cards[GPU_LIST_MAX];
    int card_count;
} run_summary;

/* As for a program that never started. */
void summary_init(run_summary *summary);
/* Fills in the cards and their energy. */
void summarize_cards(const gpu_roster *roster, run_summary *summary);
/* Covers the frames since the entry's last row. */
trace_row take_trace_row(roster_entry *entry, double time_s);

#endif

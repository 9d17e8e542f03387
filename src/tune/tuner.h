/* Tunes a program on the machine's own cards, from the checks before the first run to the restoring after the
 * last. */
#ifndef PART_TUNE_TUNER_H
#define PART_TUNE_TUNER_H

#include "tune/logbook.h"
#include "tune/space.h"

#include <stdio.h>

typedef struct {
    gpu_limits setting;
    bool is_warm_up;
    int runs_done, runs_left; /* trials, the one in hand among the latter; not known in the first warm-up */
    double running_s, left_s; /* the latter may be UNKNOWN */
} tune_progress;

typedef struct {
    run_config run; /* the program, the cards, and whether they may be changed */
    throughput_source source;
    tune_objective objective;
    space_request space;
    bool axes_chosen; /* by the user, so one that cannot be set is an error */
    int trials;       /* of a search; 0 for a full sweep */
    int repeats, warm_ups;
    double timeout_s; /* UNKNOWN to go by the run time at the default settings */
    const char *workload;
    const char *sweep_path; /* NULL for one named after the workload and its recipe, in TUNE_FOLDER */
    bool fresh, retry_failed;
    FILE *log; /* or NULL */

    void (*on_progress)(const tune_progress *progress); /* many times a second */
    void (*on_trial)(const tune_progress *progress, const sweep_row *row);
} tune_config;

#define TUNE_FOLDER "part-tune"

typedef struct {
    tune_logbook book; /* free it with logbook_free */
    int resumed_runs, new_runs;
    bool finished, restored;
    bool bad_input; /* it failed because of the command, rather than of the machine */
    int end_signal; /* that ended it early, or 0 */
} tune_outcome;

/* It takes over the process's signals and does not give them back. An end by a signal is no failure. */
bool tuner_run(const tune_config *config, tune_outcome *outcome, part_error *error);

#endif

/* What `part train` prints. */
#ifndef PART_APPS_TRAIN_OUTPUT_H
#define PART_APPS_TRAIN_OUTPUT_H

#include "train/trainer.h"
#include "train/trial.h"

typedef struct {
    double start_s, start_fraction, shown_s, figure_sum;
    int figure_count;
} progress_meter;

progress_meter progress_begin(const trainer *state);
/* One line that changes on a terminal; elsewhere a line now and then. */
void progress_show(progress_meter *meter, const trainer *state, const train_progress *progress);
void progress_break_line(void);

void print_trial(const char *title, const trial_result *trial);
/* Against the starting weights, or if `before` is NULL the plain controller. */
void print_verdict(const trial_result *after, const trial_result *before);
json_t *encode_trial(const trial_result *trial);

#endif

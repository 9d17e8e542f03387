/* What `part tune` shows while it works: a line for each run, and on a terminal one for the run in hand. */
#ifndef PART_APPS_TUNE_PROGRESS_H
#define PART_APPS_TUNE_PROGRESS_H

#include "tune/tuner.h"

/* Like HURRIED_NOTES, but clears the line of the run in hand first. */
extern const notifier TUNE_NOTES;

void show_tune_progress(const tune_progress *progress);
void show_tune_trial(const tune_progress *progress, const sweep_row *row);
void clear_tune_progress(void);

#endif

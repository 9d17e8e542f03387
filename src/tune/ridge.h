/* A rival to the search: Kernel Tuner's model-steered method, written anew from its description. Schoonhoven,
 * Veenboer, van Werkhoven and Batenburg, "Going green: optimizing GPUs for energy efficiency through
 * model-steered auto-tuning", 2022. It fits power against the core clock, and tries the clocks near the
 * ridge, where the voltage starts to rise. */
#ifndef PART_TUNE_RIDGE_H
#define PART_TUNE_RIDGE_H

enum { RIDGE_MAX_TRIALS = 10 };

typedef struct {
    double core_mhz, power_w;
    int id;
} ridge_sample;

/* `line` has a sample for each clock on offer, and gets sorted. Gives the ids of at most `budget` to try, and
 * returns their number: 0 if there are too few clocks to fit. */
int ridge_choose(ridge_sample *line, int count, int budget, double *ridge_mhz, int ids[RIDGE_MAX_TRIALS]);

#endif

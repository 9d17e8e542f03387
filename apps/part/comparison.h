/* What `part compare` and `part demo` share: running every policy, and the table of results. */
#ifndef PART_APPS_COMPARISON_H
#define PART_APPS_COMPARISON_H

#include "common/options.h"
#include "report/comparison.h"

/* The defaults of `part compare`, with no cards or load yet. */
experiment default_experiment(void);
/* With no names, the three cards of the demo. */
bool choose_cards(experiment *setup, const option_list *names, part_error *error);
/* With no names, every policy. The caller frees `results->policies`. */
bool run_comparison(const experiment *setup, const option_list *policies, comparison *results,
                    part_error *error);
void print_comparison(const comparison *results);

#endif

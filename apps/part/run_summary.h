#ifndef PART_APPS_RUN_SUMMARY_H
#define PART_APPS_RUN_SUMMARY_H

#include "formats/json.h"
#include "govern/summary.h"

/* On standard error, since standard output is the program's. */
void print_run_summary(const run_config *config, const run_summary *summary);
json_t *encode_run_summary(const run_config *config, const run_summary *summary);

#endif

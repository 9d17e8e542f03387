/* The result of tuning, live or replayed: as a table, as JSON and as a profile. */
#ifndef PART_APPS_TUNE_RESULT_H
#define PART_APPS_TUNE_RESULT_H

#include "formats/json.h"
#include "tune/series.h"

#include <stdio.h>

/* Each takes a series that has been judged. */
void print_tune_result(FILE *stream, const sweep_series *series, const tune_objective *objective);
/* A "part-tune-summary" with `best` and `trials`; the caller may add keys. */
json_t *encode_tune_result(const sweep_series *series, const tune_objective *objective);
/* The series must have a best setting. */
bool write_tuned_profile(const char *path, const sweep_series *series, const tune_objective *objective,
                         part_error *error);

#endif

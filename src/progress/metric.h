/* Reads the rate that a program prints. */
#ifndef PART_PROGRESS_METRIC_H
#define PART_PROGRESS_METRIC_H

#include "progress/progress.h"

typedef struct metric_reader metric_reader;

/* `pattern` is a PCRE2 pattern whose first group is the rate. */
metric_reader *metric_open(const char *pattern, part_error *error);
void metric_close(metric_reader *reader);
void metric_feed(metric_reader *reader, const output_chunk *chunk);
/* Once the output has ended: the last rate printed. Fails, saying why and on which line of the output, if the
 * pattern never matched or that is no number above 0. */
bool metric_finish(metric_reader *reader, double *rate, part_error *error);

#endif

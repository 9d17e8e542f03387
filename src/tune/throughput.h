/* Gets one run's throughput from wherever the user said that it is. */
#ifndef PART_TUNE_THROUGHPUT_H
#define PART_TUNE_THROUGHPUT_H

#include "base/privilege.h"
#include "progress/metric.h"
#include "tune/working.h"

#include <limits.h>
#include <sys/stat.h>

/* At most one of the three is given; with none, it is runs a second. */
typedef struct {
    const char *metric, *progress;
    const char *result_path; /* may hold wildcards */
    const char *result_key;
} throughput_source;

typedef struct {
    const throughput_source *source;
    const invoking_user *user;
    metric_reader *metric;
    progress_reader *progress;
    progress_mark first, last;
    long marks;
    struct stat earlier_result; /* all zeros if there was none */
} throughput_reader;

typedef struct {
    double rate;
    char unit[48];
    time_span counted; /* the span that the rate is of; UNKNOWN if the program does not say */
} throughput_figure;

static inline bool throughput_is_run_time(const throughput_source *source) {
    return !source->metric && !source->progress && !source->result_path;
}

/* Before the run. Fails for an invalid pattern. Close the reader even then. */
bool throughput_open(throughput_reader *reader, const throughput_source *source, const invoking_user *user,
                     part_error *error);
void throughput_close(throughput_reader *reader);
/* `chunk` may be NULL, to say only that time has passed. */
void throughput_feed(throughput_reader *reader, const output_chunk *chunk, double now_s);
bool throughput_finish(throughput_reader *reader, time_span run, throughput_figure *figure,
                       part_error *error);

#endif

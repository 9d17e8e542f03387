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
    bool is_time; /* the metric or the result is one, so lower is better */
} throughput_source;

enum { MARK_LOG_ROOM = 512 };

/* Marks at least `spacing_s` apart, and the latest. The spacing grows to keep them within the room. */
typedef struct {
    progress_mark marks[MARK_LOG_ROOM];
    int count;
    double spacing_s;
} mark_log;

typedef struct {
    const throughput_source *source;
    const invoking_user *user;
    metric_reader *metric;
    progress_reader *progress;
    mark_log log;
    struct stat earlier_result; /* all zeros if there was none */
} throughput_reader;

typedef struct {
    double rate;
    char unit[48];
    time_span counted; /* the span that the rate is of; UNKNOWN if the program does not say */
    mark_log log;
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
/* Keeps a rate from progress to the marks within the working phase, if they cover enough of it: a bar that
 * counts the loading of data is not the card's work. */
void throughput_narrow(throughput_figure *figure, time_span working);

#endif

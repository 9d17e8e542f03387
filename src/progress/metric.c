#include "progress/metric.h"

#include "base/number.h"
#include "base/text.h"
#include "progress/pattern.h"

#include <stdlib.h>

struct metric_reader {
    line_splitter lines;
    line_pattern *pattern;
    char name[QUOTE_BYTES];
    bool matched;
    double rate, time_s; /* of the latest match */
    part_error fault;    /* why that is no rate, if it is none */
};

static bool take_line(void *context, const output_line *line) {
    metric_reader *reader = context;
    /* A bar left unfinished on one stream is offered after newer lines of the other. */
    if (reader->matched && line->time_s < reader->time_s) return true;
    if (!pattern_match(reader->pattern, line)) return false;
    reader->matched = true;
    reader->time_s = line->time_s;
    reader->rate = pattern_number(reader->pattern, 1, &reader->fault);
    if (reader->rate <= 0) {
        error_set(&reader->fault, ERROR_INVALID, "the rate is %g, and must be above 0", reader->rate);
        pattern_blame_line(line, &reader->fault);
    }
    return true;
}

metric_reader *metric_open(const char *pattern, part_error *error) {
    metric_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    reader->lines.taker = (line_taker){take_line, reader};
    TEXT_COPY(reader->name, pattern);
    reader->pattern = pattern_open(pattern, error);
    if (reader->pattern) return reader;
    free(reader);
    return NULL;
}

void metric_close(metric_reader *reader) {
    if (reader) pattern_close(reader->pattern);
    free(reader);
}

void metric_feed(metric_reader *reader, const output_chunk *chunk) { lines_feed(&reader->lines, chunk); }

bool metric_finish(metric_reader *reader, double *rate, part_error *error) {
    lines_flush(&reader->lines, INFINITY);
    if (!reader->matched) {
        pattern_explain_no_match(reader->pattern, reader->name, &reader->lines, error);
        return false;
    }
    if (!(reader->rate > 0)) return FAIL(error, reader->fault.kind, "%s", reader->fault.message);
    *rate = reader->rate;
    return true;
}

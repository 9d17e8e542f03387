/* Reads what `part analyze` is given into a set of series. */
#ifndef PART_APPS_ANALYZE_INPUT_H
#define PART_APPS_ANALYZE_INPUT_H

#include "common/options.h"
#include "tune/series.h"

typedef struct {
    char *const *paths;
    int path_count;
    option_list gpus, workloads, hosts; /* names or shell patterns; an empty list admits all */
    bool merge_hosts, allow_failed;
    double default_cap_w;
    const char *outputs[2]; /* which no input may be; NULL for none */
} analyze_request;

/* Fills the set and judges it. That no series has a best setting is an error. */
bool analyze_read(const analyze_request *request, series_set *set, part_error *error);

#endif

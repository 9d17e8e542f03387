/* The options that say what "best" means, shared by `part tune` and `part analyze`. */
#ifndef PART_APPS_OBJECTIVE_OPTIONS_H
#define PART_APPS_OBJECTIVE_OPTIONS_H

#include "tune/objective.h"

/* Starts as all zeros. */
typedef struct {
    const char *name, *slowdown;
    bool whole_machine;
    double host_w;
} objective_request;

// clang-format off
#define OBJECTIVE_OPTIONS(request) \
    {"objective", "NAME", "efficiency (throughput for each watt; the default), edp or slowdown", .text = &(request).name}, \
    {"slowdown", "P%", "the least energy that loses at most this much throughput", .text = &(request).slowdown}, \
    {"whole-machine", NULL, "count the processors and memory too, as RAPL measures them", .flag = &(request).whole_machine}, \
    {"host-watts", "WATTS", "count this much for the rest of the machine", .number = &(request).host_w, .high = 1e5}
// clang-format on

bool objective_choose(const objective_request *request, tune_objective *objective, part_error *error);
/* "5%" or "5", as a fraction. */
bool slowdown_parse(const char *text, double *slowdown, part_error *error);

#endif

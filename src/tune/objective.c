#include "tune/objective.h"

#include "base/number.h"
#include "base/text.h"

static const char *const NAMES[] = {[OBJECTIVE_EFFICIENCY] = "efficiency",
                                    [OBJECTIVE_ENERGY_DELAY] = "edp",
                                    [OBJECTIVE_SLOWDOWN] = "slowdown"};

const char *objective_name(objective_kind kind) { return NAMES[kind]; }

bool objective_find(const char *name, objective_kind *kind, part_error *error) {
    int found = text_find(name, NAMES, COUNT_OF(NAMES));
    if (found < 0)
        return FAIL(error, ERROR_INVALID, "--objective takes efficiency, edp or slowdown, not '%s'", name);
    *kind = (objective_kind)found;
    return true;
}

double objective_power_w(const tune_objective *objective, double gpu_w, double measured_host_w) {
    return gpu_w + objective->host_w + (objective->measured_host ? measured_host_w : 0);
}

double objective_merit(const tune_objective *objective, double power_w, double throughput) {
    return (objective->kind == OBJECTIVE_ENERGY_DELAY ? square(throughput) : throughput) / power_w;
}

bool objective_allows(const tune_objective *objective, double throughput, double default_throughput) {
    return objective->kind != OBJECTIVE_SLOWDOWN ||
           throughput >= (1 - objective->slowdown) * default_throughput;
}

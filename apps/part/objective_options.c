#include "objective_options.h"

#include "govern/goal.h"

bool slowdown_parse(const char *text, double *slowdown, part_error *error) {
    return slowdown_read("--slowdown", text, slowdown, error);
}

bool objective_choose(const objective_request *request, tune_objective *objective, part_error *error) {
    *objective = (tune_objective){.kind = request->slowdown ? OBJECTIVE_SLOWDOWN : OBJECTIVE_EFFICIENCY,
                                  .measured_host = request->whole_machine,
                                  .host_w = request->host_w};
    if (request->name && !objective_find(request->name, &objective->kind, error)) return false;
    if (objective->kind == OBJECTIVE_SLOWDOWN && !request->slowdown)
        return FAIL(error, ERROR_INVALID, "--objective slowdown needs its bound, such as --slowdown 5%%");
    if (objective->kind != OBJECTIVE_SLOWDOWN && request->slowdown)
        return FAIL(error, ERROR_INVALID, "--slowdown is an objective of its own; leave out --objective %s",
                    request->name);
    return !request->slowdown || slowdown_parse(request->slowdown, &objective->slowdown, error);
}

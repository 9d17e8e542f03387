#include "objective_options.h"

#include "base/text.h"

#include <string.h>

static const double MAX_SLOWDOWN_PERCENT = 90;

bool slowdown_parse(const char *text, double *slowdown, part_error *error) {
    char number[32];
    bool fits = TEXT_COPY(number, text);
    size_t length = strlen(number);
    bool has_sign = length > 0 && number[length - 1] == '%';
    if (has_sign) number[length - 1] = '\0';
    double percent;
    if (!fits || !text_to_number(text_trim(number), &percent) || percent < 0 ||
        percent > MAX_SLOWDOWN_PERCENT)
        return FAIL(error, ERROR_INVALID,
                    "--slowdown takes a percentage from 0%% to %g%%, such as 5%%, not '%s'",
                    MAX_SLOWDOWN_PERCENT, text);
    if (!has_sign && percent > 0 && percent < 1)
        return FAIL(error, ERROR_INVALID, "--slowdown %s could mean %g%% or %g%%; write the one you mean",
                    text, percent, 100 * percent);
    *slowdown = percent / 100;
    return true;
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

#include "base/gpu_limits.h"

#include "base/text.h"

#include <string.h>

const char *limit_name(limit_kind kind) {
    static const char *const NAMES[] = {
        [LIMIT_MEMORY] = "memory clock ceiling", [LIMIT_CORE] = "clock ceiling", [LIMIT_CAP] = "power cap"};
    return NAMES[kind];
}

int limit_compare(gpu_limits left, gpu_limits right, limit_kind kind) {
    return compare_numbers(known_or(limit_of(right, kind), INFINITY),
                           known_or(limit_of(left, kind), INFINITY));
}

int limits_compare(gpu_limits left, gpu_limits right) {
    int order = 0;
    for (limit_kind kind = 0; kind < LIMIT_KINDS && !order; kind++) order = limit_compare(left, right, kind);
    return order;
}

static void append(limits_text *words, const char *name, double value, const char *unit) {
    size_t used = strlen(words->text);
    if (is_known(value))
        text_format(words->text + used, sizeof words->text - used, "%s%s%.6g %s", used ? ", " : "", name,
                    value, unit);
}

limits_text limits_describe(gpu_limits limits) {
    if (limits_are_none(limits)) return (limits_text){"default settings"};
    limits_text words = {""};
    append(&words, "cap ", limits.cap_w, "W");
    append(&words, "core ", limits.core_mhz, "MHz");
    append(&words, "memory ", limits.memory_mhz, "MHz");
    return words;
}

gpu_limits limits_lower(gpu_limits left, gpu_limits right) {
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        *limit_at(&left, kind) = fmin(limit_of(left, kind), limit_of(right, kind));
    return left;
}

gpu_limits limits_higher(gpu_limits left, gpu_limits right) {
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        if (is_known(limit_of(left, kind)) && !(limit_of(right, kind) <= limit_of(left, kind)))
            *limit_at(&left, kind) = limit_of(right, kind);
    return left;
}

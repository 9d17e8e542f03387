#include "tune/space.h"

#include <stdlib.h>

enum { SEARCH_CAPS = 16 };
static const double ROUND_CAP_W = 5;

typedef struct {
    double values[AXIS_MAX_VALUES + 1]; /* the first is UNKNOWN */
    int count;
} value_list;

static double fit(const gpu *card, limit_kind kind, double value) {
    gpu_limits wanted = NO_LIMITS;
    *limit_at(&wanted, kind) = value;
    return limit_of(gpu_fit_limits(card, wanted), kind);
}

static void add_value(value_list *list, double value, double below) {
    for (int i = 1; i < list->count; i++)
        if (list->values[i] == value) return;
    if (value < below && list->count < COUNT_OF(list->values)) list->values[list->count++] = value;
}

static bool list_given(const tune_axis *axis, const gpu *card, limit_kind kind, value_list *list,
                       part_error *error) {
    double low = fit(card, kind, 0), top = fit(card, kind, INFINITY);
    double whole = kind == LIMIT_CAP ? known_or(card->cap_default_w, top) : top;
    const char *unit = kind == LIMIT_CAP ? "W" : "MHz";
    for (int i = 0; i < axis->count; i++) {
        double value = axis->is_percent[i] ? round(axis->values[i] * whole / 100) : axis->values[i];
        if (value < low || value > top)
            return FAIL(error, ERROR_INVALID,
                        "a %s of %g %s%s is outside what PART may set on this card: %g to %g %s%s",
                        limit_name(kind), value, unit, axis->is_percent[i] ? " (from a percentage)" : "", low,
                        top, unit, top < whole ? ", its owner's cap" : "");
        add_value(list, fit(card, kind, value), top);
    }
    return true;
}

static void list_spread(const gpu *card, limit_kind kind, int steps, double below, value_list *list) {
    double low = fit(card, kind, 0), top = fit(card, kind, INFINITY), stride = (top - low) / (steps - 1);
    for (int i = steps - 2; i > 0; i--) {
        double value = low + i * stride;
        if (kind == LIMIT_CAP)
            value = stride > ROUND_CAP_W ? ROUND_CAP_W * round(value / ROUND_CAP_W) : round(value);
        add_value(list, fit(card, kind, value), fmin(below, top));
    }
    add_value(list, low, top);
}

/* A card has few memory clocks, and unevenly spaced. */
static void list_memory(const gpu *card, value_list *list) {
    for (int step = card->memory_step_count - 2; step >= gpu_lowest_memory_step(card); step--)
        add_value(list, card->memory_steps_mhz[step], INFINITY);
}

static bool list_values(const space_request *request, const gpu *card, limit_kind kind, double reached_mhz,
                        value_list *list, part_error *error) {
    if (request->axes[kind].count > 0) return list_given(&request->axes[kind], card, kind, list, error);
    if (kind == LIMIT_MEMORY)
        list_memory(card, list);
    else if (request->steps > 0)
        list_spread(card, kind, request->steps, INFINITY, list);
    else if (kind == LIMIT_CAP)
        list_spread(card, kind, SEARCH_CAPS, INFINITY, list);
    else
        list_spread(card, kind, AXIS_MAX_VALUES, reached_mhz, list);
    return true;
}

bool space_build(const space_request *request, const gpu *card, const bool usable[LIMIT_KINDS],
                 double reached_mhz, tune_space *space, part_error *error) {
    if (request->steps > 0 || card->found.method == CLOCKS_OFFSET)
        reached_mhz = UNKNOWN; /* offsets are nominal */
    value_list lists[LIMIT_KINDS];
    space->settings.count = 0;
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        lists[kind] = (value_list){{UNKNOWN}, 1};
        if (request->axes[kind].wanted && usable[kind] &&
            !list_values(request, card, kind, reached_mhz, &lists[kind], error))
            return false;
        *limit_at(&space->top, kind) = lists[kind].count > 1 ? fit(card, kind, INFINITY) : UNKNOWN;
    }
    if (request->axes[LIMIT_CORE].count == 0 && reached_mhz < space->top.core_mhz)
        space->top.core_mhz = fmax(reached_mhz, lists[LIMIT_CORE].values[1]);
    for (int memory = 0; memory < lists[LIMIT_MEMORY].count; memory++)
        for (int cap = 0; cap < lists[LIMIT_CAP].count; cap++)
            for (int core = 0; core < lists[LIMIT_CORE].count; core++)
                if (!ARRAY_PUSH(space->settings,
                                (gpu_limits){lists[LIMIT_CAP].values[cap], lists[LIMIT_CORE].values[core],
                                             lists[LIMIT_MEMORY].values[memory]}))
                    return FAIL_MEMORY(error);
    return true;
}

void space_free(tune_space *space) {
    free(space->settings.items);
    *space = (tune_space){0};
}

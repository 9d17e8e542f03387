/* Evens out the intervals between presents.
 *
 * On a fixed grid, a present that comes late makes two uneven intervals: a long one, then a short one. So the
 * next start moves by as much, and returns to the grid over the following frames. The rate stays exact. */
#ifndef PART_CLIENT_STEADIER_H
#define PART_CLIENT_STEADIER_H

typedef struct {
    double usual_s; /* from a frame's start to its present */
    double shift_s;
} steadier;

static inline double steadier_clamp(double value, double limit) {
    return value > limit ? limit : value < -limit ? -limit : value;
}

/* What to add to the next start. `took_s` is the last frame's, and `spare_s` how long there is to wait. */
static inline double steadier_shift_s(steadier *state, double took_s, double spare_s) {
    const double most_of_spare = 0.125, most_s = 0.004, forgetting = 0.1;
    double limit_s = steadier_clamp(most_of_spare * spare_s, most_s);
    if (limit_s <= 0 || state->usual_s == 0) *state = (steadier){.usual_s = took_s};
    double surprise_s = steadier_clamp(took_s - state->usual_s, limit_s);
    state->usual_s += forgetting * surprise_s;
    state->shift_s = steadier_clamp((1 - 2 * forgetting) * state->shift_s + surprise_s, limit_s);
    return state->shift_s;
}

#endif

/* For a given set of working nodes, the cheapest division lies on one walk that always takes the step of a
 * node's lower convex hull with the fewest watts for the speed gained. */
#include "cluster/share/division.h"

#include "base/number.h"

#include <stdlib.h>

enum { CANDIDATES = 6, NOBODY = -1 };
static const double WORTH_CHANGING = 0.02, SHORTFALL_COST = 1e3;

typedef struct {
    int node;
    double speed, slope; /* watts for each ray a second */
} hull_step;

typedef struct {
    division_node *nodes;
    int count;
    double speed;
    bool may_rest;
    hull_step *steps; /* of all nodes, by slope */
    int step_count;
} search;

static double step_speed(const node_curve *curve) { return curve->usable_speed / CURVE_POINTS; }

static void add_hull(search *state, int node) {
    const node_curve *curve = state->nodes[node].curve;
    for (int from = 0, to; from < CURVE_POINTS - 1; from = to) {
        double least = INFINITY;
        to = from + 1;
        for (int point = from + 1; point < CURVE_POINTS; point++) {
            double slope = (curve->power_w[point] - curve->power_w[from]) / (point - from);
            if (slope <= least) least = slope, to = point;
        }
        state->steps[state->step_count++] =
            (hull_step){node, (to - from) * step_speed(curve), fmax(least, 1e-9) / step_speed(curve)};
    }
}

static int compare_slopes(const void *left, const void *right) {
    return compare_numbers(((const hull_step *)left)->slope, ((const hull_step *)right)->slope);
}

/* Returns a logarithmic cost, which is above SHORTFALL_COST if the working nodes cannot carry the load. */
static double walk(const search *state) {
    double speed = 0, power_w = 1e-9;
    for (division_node *node = state->nodes; node < state->nodes + state->count; node++) {
        speed += node->speed = node->works ? step_speed(node->curve) : 0;
        if (node->works) power_w += node->curve->power_w[0] - node->curve->rest_w;
    }
    for (const hull_step *step = state->steps; step < state->steps + state->step_count; step++) {
        if (speed >= state->speed) break;
        if (!state->nodes[step->node].works) continue;
        double taken = fmin(step->speed, state->speed - speed);
        state->nodes[step->node].speed += taken;
        speed += taken;
        power_w += taken * step->slope;
    }
    return speed >= 0.9999 * state->speed ? log(power_w) : SHORTFALL_COST + log(state->speed / speed);
}

static double thrift(const node_curve *curve) {
    double most = 0;
    for (int i = 0; i < CURVE_POINTS; i++)
        most = fmax(most, (i + 1) * step_speed(curve) / fmax(curve->power_w[i] - curve->rest_w, 1e-9));
    return most;
}

/* NOBODY, and then the thriftiest of the resting nodes or the least thrifty of the working ones. */
static int list_candidates(const search *state, bool working, int list[CANDIDATES + 2]) {
    double ranks[CANDIDATES + 2] = {INFINITY};
    int count = 1;
    list[0] = NOBODY;
    for (int node = 0; node < state->count; node++) {
        if (!state->nodes[node].curve || state->nodes[node].works != working) continue;
        double rank = (working ? -1 : 1) * thrift(state->nodes[node].curve);
        int at = count;
        for (; at > 1 && ranks[at - 1] < rank; at--) ranks[at] = ranks[at - 1], list[at] = list[at - 1];
        ranks[at] = rank, list[at] = node;
        count += count <= CANDIDATES;
    }
    return count;
}

static void toggle(const search *state, int one, int other) {
    if (one != NOBODY) state->nodes[one].works ^= true;
    if (other != NOBODY) state->nodes[other].works ^= true;
}

static double change_set(const search *state, double present_cost) {
    int wakes[CANDIDATES + 2], rests[CANDIDATES + 2], best_wake = NOBODY, best_rest = NOBODY;
    int wake_count = list_candidates(state, false, wakes), rest_count = list_candidates(state, true, rests);
    double least = present_cost - WORTH_CHANGING;
    for (int i = 0; i < wake_count; i++) {
        for (int j = i == 0; j < (state->may_rest ? rest_count : 1); j++) {
            toggle(state, wakes[i], rests[j]);
            double cost = walk(state);
            toggle(state, wakes[i], rests[j]);
            if (cost < least) least = cost, best_wake = wakes[i], best_rest = rests[j];
        }
    }
    toggle(state, best_wake, best_rest);
    return walk(state);
}

bool division_choose(division_node *nodes, int count, double speed, bool may_rest) {
    search state = {nodes, count, speed, may_rest, calloc((size_t)count * CURVE_POINTS, sizeof *state.steps),
                    0};
    if (!state.steps) return false;
    for (int node = 0; node < count; node++) {
        nodes[node].works &= nodes[node].curve != NULL;
        if (nodes[node].curve) add_hull(&state, node);
    }
    qsort(state.steps, (size_t)state.step_count, sizeof *state.steps, compare_slopes);
    double cost = change_set(&state, walk(&state));
    int wakes[CANDIDATES + 2];
    while (cost > SHORTFALL_COST && list_candidates(&state, false, wakes) > 1) {
        toggle(&state, wakes[1], NOBODY);
        cost = walk(&state);
    }
    free(state.steps);
    return cost < SHORTFALL_COST;
}

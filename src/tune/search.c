#include "tune/search.h"

#include "tune/belief.h"

#include <stdlib.h>

/* What is left of a candidate's promise for each control that it sets, so that equals go to the simpler. A
 * cap mostly does what a clock ceiling does, and less steadily. */
static const double CONTROL_DISCOUNTS[LIMIT_KINDS] = {
    [LIMIT_MEMORY] = 0.9, [LIMIT_CORE] = 0.9, [LIMIT_CAP] = 0.5};
/* And if it would run the card just as a trial did. */
static const double REPEAT_DISCOUNT = 0.1;
/* Of success, at a setting that failed or beyond it. */
static const double CHANCE_PAST_FAILURE = 0.1;
/* Relative differences of clocks. */
static const double SAME_PLACE = 0.004, FAILURE_REACH = 0.03;

typedef struct {
    gpu_limits setting;
    int index;
} candidate;

/* What a candidate is held against. */
typedef struct {
    const search_request *request;
    belief *known;
    belief_place *places;              /* of each trial */
    belief_place furthest_stable;      /* from full speed, in each respect on its own */
    double best_merit[BELIEF_GUESSES]; /* logarithms, like the rest */
    double least_throughput[BELIEF_GUESSES];
} standing;

static double normal_below(double z) { return erfc(-z * M_SQRT1_2) / 2; }

/* The mean of max(0, x), for a normal x. */
static double expected_excess(double mean, double spread) {
    double z = mean / spread;
    /* Far out, this keeps hopeless candidates in order where the exact figure would vanish. */
    if (z < -5) return spread * 1e-6 / square(z);
    return mean * normal_below(z) + spread * exp(-square(z) / 2) / sqrt(2 * M_PI);
}

static double throughput_exponent(const tune_objective *objective) {
    return objective->kind == OBJECTIVE_ENERGY_DELAY ? 2 : 1;
}

static double log_merit(const tune_objective *objective, belief_figures figures) {
    return throughput_exponent(objective) * figures.throughput - figures.power;
}

static const search_trial *trial_of(const search_request *request, gpu_limits setting) {
    for (int i = 0; i < request->trial_count; i++)
        if (limits_are_same(request->trials[i].setting, setting)) return &request->trials[i];
    return NULL;
}

/* The verdict goes by the reference as it was measured, so the bound does too. If that trial failed, its
 * prediction gives the bound, and anything that works is a gain. */
static void take_stock(standing *now) {
    const search_request *request = now->request;
    const tune_objective *objective = &request->objective;
    const search_trial *reference = trial_of(request, request->candidates[request->reference]);
    bool measured = search_trial_counts(reference, objective);
    belief_outlook outlook;
    belief_predict(now->known, reference->setting, &outlook);
    for (int g = 0; g < BELIEF_GUESSES; g++) {
        now->best_merit[g] = log_merit(objective, outlook.guesses[g]) - (measured ? 0 : 1);
        now->least_throughput[g] = log1p(-objective->slowdown) +
                                   (measured ? log(reference->throughput) : outlook.guesses[g].throughput);
    }
    belief_place *furthest = &now->furthest_stable;
    *furthest = outlook.place;
    for (int i = 0; i < request->trial_count; i++) {
        const search_trial *trial = &request->trials[i];
        belief_predict(now->known, trial->setting, &outlook);
        now->places[i] = outlook.place;
        if (!search_trial_counts(trial, objective)) continue;
        *furthest = (belief_place){fmin(furthest->clock, outlook.place.clock),
                                   fmin(furthest->memory, outlook.place.memory),
                                   fmax(furthest->throttling, outlook.place.throttling)};
        if (measured && !objective_allows(objective, trial->throughput, reference->throughput)) continue;
        for (int g = 0; g < BELIEF_GUESSES; g++)
            now->best_merit[g] = fmax(now->best_merit[g], log_merit(objective, outlook.guesses[g]));
    }
}

static double expected_gain(const standing *now, const belief_outlook *outlook) {
    const tune_objective *objective = &now->request->objective;
    const double *weights = belief_weights(now->known);
    double spread = outlook->spread * sqrt(1 + square(throughput_exponent(objective))), sum = 0;
    for (int g = 0; g < BELIEF_GUESSES; g++) {
        belief_figures figures = outlook->guesses[g];
        double gain = expected_excess(log_merit(objective, figures) - now->best_merit[g], spread);
        if (objective->kind == OBJECTIVE_SLOWDOWN)
            gain *= normal_below((figures.throughput - now->least_throughput[g]) / outlook->spread);
        sum += weights[g] * gain;
    }
    return sum;
}

static double distance_between(belief_place left, belief_place right) {
    return fabs(left.clock - right.clock) + fabs(left.memory - right.memory);
}

/* The edge of what works is taken to lie anywhere between a failure and the furthest success. */
static double chance_short_of_edge(double value, double failed, double stable) {
    if (failed > stable - SAME_PLACE) return 1;
    return clamp((value - failed) / (stable - failed), CHANCE_PAST_FAILURE, 1);
}

static double chance_of_success(const standing *now, belief_place place, belief_place failed) {
    belief_place stable = now->furthest_stable;
    double chance =
        1 - (1 - CHANCE_PAST_FAILURE) * exp(-square(distance_between(place, failed) / FAILURE_REACH));
    chance = fmin(chance, chance_short_of_edge(place.clock, failed.clock, stable.clock));
    chance = fmin(chance, chance_short_of_edge(place.memory, failed.memory, stable.memory));
    return fmin(chance, chance_short_of_edge(-place.throttling, -failed.throttling, -stable.throttling));
}

static int controls_set(gpu_limits setting) {
    return is_known(setting.cap_w) + is_known(setting.core_mhz) + is_known(setting.memory_mhz);
}

/* UNKNOWN if the setting is one that was tried, with a control added that would do nothing. */
static double promise(const standing *now, gpu_limits setting) {
    const search_request *request = now->request;
    belief_outlook outlook;
    belief_predict(now->known, setting, &outlook);
    double discount = 1;
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        if (is_known(limit_of(setting, kind))) discount *= CONTROL_DISCOUNTS[kind];
    bool repeats = false;
    for (int i = 0; i < request->trial_count; i++) {
        const search_trial *trial = &request->trials[i];
        if (!search_trial_counts(trial, &request->objective)) {
            discount *= chance_of_success(now, outlook.place, now->places[i]);
        } else if (distance_between(outlook.place, now->places[i]) < SAME_PLACE) {
            if (controls_set(setting) > controls_set(trial->setting)) return UNKNOWN;
            repeats = true;
        }
    }
    return known_or(expected_gain(now, &outlook), 0) * discount * (repeats ? REPEAT_DISCOUNT : 1);
}

/* From high to low, with a control that is left alone first. */
static int compare_candidates(const void *left_item, const void *right_item) {
    const candidate *left = left_item, *right = right_item;
    int order = limit_compare(left->setting, right->setting, LIMIT_MEMORY);
    if (!order) order = limit_compare(left->setting, right->setting, LIMIT_CAP);
    if (!order) order = limit_compare(left->setting, right->setting, LIMIT_CORE);
    return order ? order : left->index - right->index;
}

static int most_promising(const standing *now, candidate *sorted) {
    const search_request *request = now->request;
    for (int i = 0; i < request->candidate_count; i++) sorted[i] = (candidate){request->candidates[i], i};
    qsort(sorted, (size_t)request->candidate_count, sizeof *sorted, compare_candidates);
    int best = -1;
    double most = -1;
    for (const candidate *one = sorted; one < sorted + request->candidate_count; one++) {
        if (trial_of(request, one->setting)) continue;
        double value = promise(now, one->setting);
        if (!(value > most)) continue;
        most = value;
        best = one->index;
    }
    return best;
}

bool search_next(const search_request *request, int *next, part_error *error) {
    *next = -1;
    if (request->trial_count >= request->budget || request->candidate_count == 0) return true;
    if (request->reference < 0 || request->reference >= request->candidate_count)
        return FAIL(error, ERROR_INVALID, "the search has no reference among its settings");
    if (!trial_of(request, request->candidates[request->reference])) {
        *next = request->reference;
        return true;
    }
    standing now = {.request = request,
                    .known = belief_create(request),
                    .places = calloc((size_t)request->trial_count, sizeof *now.places)};
    candidate *sorted = calloc((size_t)request->candidate_count, sizeof *sorted);
    bool ok = (now.known && now.places && sorted) || FAIL_MEMORY(error);
    if (ok) {
        take_stock(&now);
        *next = most_promising(&now, sorted);
    }
    free(sorted);
    free(now.places);
    free(now.known);
    return ok;
}

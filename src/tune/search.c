#include "tune/search.h"

#include "tune/belief.h"

#include <stdlib.h>

/* What is left of a candidate's promise for each control that it sets, so that equals go to the simpler. A
 * cap mostly does what a clock ceiling does, and less steadily. */
static const gpu_limits CONTROL_DISCOUNT = {.cap_w = 0.5, .core_mhz = 0.9, .memory_mhz = 0.9};
/* And if it would run the card just as a trial did. */
static const double REPEAT_DISCOUNT = 1e-3;
static const double SAME_PLACE = 0.004;
/* And if it goes as far as a failure did, where no trial has succeeded. */
static const double BEYOND_FAILURE_DISCOUNT = 0.25;
static const double FAILURE_REACH = 0.05;

typedef struct {
    gpu_limits setting;
    int index;
} candidate;

/* What a candidate is held against. */
typedef struct {
    const search_request *request;
    belief *known;
    belief_place *places;              /* of each trial */
    gpu_limits lowest_stable;          /* of each control on its own */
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

/* The verdict goes by the reference as it was measured, so the bound does too, unless that trial failed. */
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
    now->lowest_stable = (gpu_limits){INFINITY, INFINITY, INFINITY};
    for (int i = 0; i < request->trial_count; i++) {
        const search_trial *trial = &request->trials[i];
        belief_predict(now->known, trial->setting, &outlook);
        now->places[i] = outlook.place;
        if (!search_trial_counts(trial, objective)) continue;
        now->lowest_stable = (gpu_limits){fmin(now->lowest_stable.cap_w, trial->setting.cap_w),
                                          fmin(now->lowest_stable.core_mhz, trial->setting.core_mhz),
                                          fmin(now->lowest_stable.memory_mhz, trial->setting.memory_mhz)};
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

static bool goes_as_far(double value, double failed, double lowest_stable) {
    return value <= failed && failed < lowest_stable;
}

static double failure_discount(const standing *now, gpu_limits setting, gpu_limits failed, double distance) {
    bool beyond = goes_as_far(setting.cap_w, failed.cap_w, now->lowest_stable.cap_w) ||
                  goes_as_far(setting.core_mhz, failed.core_mhz, now->lowest_stable.core_mhz) ||
                  goes_as_far(setting.memory_mhz, failed.memory_mhz, now->lowest_stable.memory_mhz);
    return (beyond ? BEYOND_FAILURE_DISCOUNT : 1) * (1 - 0.9 * exp(-square(distance / FAILURE_REACH)));
}

static double promise(const standing *now, gpu_limits setting) {
    const search_request *request = now->request;
    belief_outlook outlook;
    belief_predict(now->known, setting, &outlook);
    double value = expected_gain(now, &outlook);
    if (is_known(setting.cap_w)) value *= CONTROL_DISCOUNT.cap_w;
    if (is_known(setting.core_mhz)) value *= CONTROL_DISCOUNT.core_mhz;
    if (is_known(setting.memory_mhz)) value *= CONTROL_DISCOUNT.memory_mhz;
    bool repeats = false;
    for (int i = 0; i < request->trial_count; i++) {
        double distance = fabs(outlook.place.clock - now->places[i].clock) +
                          fabs(outlook.place.memory - now->places[i].memory);
        if (search_trial_counts(&request->trials[i], &request->objective))
            repeats |= distance < SAME_PLACE;
        else
            value *= failure_discount(now, setting, request->trials[i].setting, distance);
    }
    return repeats ? value * REPEAT_DISCOUNT : value;
}

/* From high to low, with a control that is left alone first. */
static int compare_control(double left, double right) {
    left = known_or(left, INFINITY);
    right = known_or(right, INFINITY);
    return (left < right) - (left > right);
}

static int compare_candidates(const void *left_item, const void *right_item) {
    const candidate *left = left_item, *right = right_item;
    int order = compare_control(left->setting.memory_mhz, right->setting.memory_mhz);
    if (!order) order = compare_control(left->setting.cap_w, right->setting.cap_w);
    if (!order) order = compare_control(left->setting.core_mhz, right->setting.core_mhz);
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
        double value = known_or(promise(now, one->setting), 0);
        if (value <= most) continue;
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

#include "tune/belief.h"

#include <stdlib.h>

enum { MAX_SAMPLES = SURFACE_MAX_SAMPLES };

/* The Gaussian process: how large a surface's errors are, and over what distances they change. */
static const double SURFACE_ERROR = 0.035;
static const double NOISE = 0.007;
static const double CLOCK_REACH = 0.3;
static const double MEMORY_REACH = 0.5;
static const double THROTTLING_REACH = 0.5;
static const double MISFIT_TOLERANCE = 8;

struct belief {
    const search_request *request;
    double unit_w, unit_throughput, host_w;

    int count;
    const search_trial *trials[MAX_SAMPLES];
    belief_place places[MAX_SAMPLES];
    double factor[MAX_SAMPLES][MAX_SAMPLES];            /* Cholesky's, of the trials' covariance */
    belief_figures errors[MAX_SAMPLES][BELIEF_GUESSES]; /* the guesses', divided by the factor */

    surface guesses[BELIEF_GUESSES];
    double weights[BELIEF_GUESSES];

    gpu_limits solved_for; /* with the core left out */
    double capped_clocks[BELIEF_GUESSES];
};

static surface_setting scaled(const belief *known, gpu_limits setting) {
    const search_request *request = known->request;
    double cards = request->card_count > 1 ? request->card_count : 1;
    return (surface_setting){.cap = cards * known_or(setting.cap_w, request->top.cap_w) / known->unit_w,
                             .core = known_or(setting.core_mhz / request->top.core_mhz, 1),
                             .memory = known_or(setting.memory_mhz / request->top.memory_mhz, 1)};
}

/* Of very many trials, the first map the whole space and the latest the optimum; the rest are left out. */
static void gather_trials(belief *known) {
    const search_request *request = known->request;
    for (int i = 0; i < request->trial_count; i++) {
        const search_trial *trial = &request->trials[i];
        if (!search_trial_counts(trial, &request->objective)) continue;
        if (known->count >= MAX_SAMPLES / 2 && request->trial_count - i > MAX_SAMPLES / 2) continue;
        known->trials[known->count++] = trial;
        known->host_w += objective_power_w(&request->objective, 0, trial->host_w);
    }
    known->host_w = known->count ? known->host_w / known->count : request->objective.host_w;
    known->unit_w = known->count ? known->trials[0]->power_w : known_or(request->top.cap_w, 250);
    known->unit_throughput = known->count ? known->trials[0]->throughput : 1;
}

/* A fit that is stuck far from the trials gets next to no weight. */
static void fit_guesses(belief *known) {
    surface_sample samples[MAX_SAMPLES];
    for (int i = 0; i < known->count; i++) {
        const search_trial *trial = known->trials[i];
        samples[i] = (surface_sample){scaled(known, trial->setting), trial->power_w / known->unit_w,
                                      trial->throughput / known->unit_throughput};
    }
    double misfits[BELIEF_GUESSES], least = INFINITY, sum = 0;
    for (int g = 0; g < BELIEF_GUESSES; g++) {
        misfits[g] = surface_fit(samples, known->count, random_open(0, (uint64_t)g), &known->guesses[g]);
        least = fmin(least, misfits[g]);
    }
    for (int g = 0; g < BELIEF_GUESSES; g++) {
        known->weights[g] = exp((least - misfits[g]) / (MISFIT_TOLERANCE + least));
        sum += known->weights[g];
    }
    for (int g = 0; g < BELIEF_GUESSES; g++) known->weights[g] /= sum;
}

static void predict_by_surfaces(belief *known, gpu_limits setting, belief_outlook *outlook) {
    surface_setting at = scaled(known, setting);
    setting.core_mhz = UNKNOWN;
    if (!limits_are_same(setting, known->solved_for))
        for (int g = 0; g < BELIEF_GUESSES; g++)
            known->capped_clocks[g] = surface_capped_clock(&known->guesses[g], at);
    known->solved_for = setting;
    double clock = 0, throttling = 0, log_unit = log(known->unit_throughput);
    for (int g = 0; g < BELIEF_GUESSES; g++) {
        surface_point point = surface_at(&known->guesses[g], at, known->capped_clocks[g]);
        outlook->guesses[g] = (belief_figures){log(point.power * known->unit_w + known->host_w),
                                               log(point.throughput) + log_unit};
        clock += known->weights[g] * point.clock;
        throttling += known->weights[g] * point.throttling;
    }
    outlook->place = (belief_place){log(clock), log(at.memory), throttling};
}

/* Matern's, of order 3/2: rough enough for a knee. */
static double covariance(belief_place left, belief_place right) {
    double distance = sqrt(3 * (square((left.clock - right.clock) / CLOCK_REACH) +
                                square((left.memory - right.memory) / MEMORY_REACH) +
                                square((left.throttling - right.throttling) / THROTTLING_REACH)));
    return square(SURFACE_ERROR) * (1 + distance) * exp(-distance);
}

/* Corrects the outlook by the first `count` trials. `links` gets its covariance with each, divided by the
 * factor. */
static void correct(const belief *known, int count, double *links, belief_outlook *outlook) {
    double variance = square(SURFACE_ERROR);
    for (int i = 0; i < count; i++) {
        double link = covariance(outlook->place, known->places[i]);
        for (int j = 0; j < i; j++) link -= known->factor[i][j] * links[j];
        links[i] = link /= known->factor[i][i];
        variance -= square(link);
        for (int g = 0; g < BELIEF_GUESSES; g++) {
            outlook->guesses[g].power += link * known->errors[i][g].power;
            outlook->guesses[g].throughput += link * known->errors[i][g].throughput;
        }
    }
    outlook->spread = sqrt(fmax(variance, 1e-12));
}

/* Each trial adds a row to the factor, and what the earlier ones did not predict of it. */
static void learn_errors(belief *known) {
    for (int i = 0; i < known->count; i++) {
        const search_trial *trial = known->trials[i];
        belief_outlook outlook;
        predict_by_surfaces(known, trial->setting, &outlook);
        correct(known, i, known->factor[i], &outlook);
        double spread = known->factor[i][i] = hypot(outlook.spread, NOISE);
        double power = log(objective_power_w(&known->request->objective, trial->power_w, trial->host_w));
        known->places[i] = outlook.place;
        for (int g = 0; g < BELIEF_GUESSES; g++)
            known->errors[i][g] =
                (belief_figures){(power - outlook.guesses[g].power) / spread,
                                 (log(trial->throughput) - outlook.guesses[g].throughput) / spread};
    }
}

belief *belief_create(const search_request *request) {
    belief *known = calloc(1, sizeof *known);
    if (!known) return NULL;
    known->request = request;
    gather_trials(known);
    fit_guesses(known);
    learn_errors(known);
    return known;
}

const double *belief_weights(const belief *known) { return known->weights; }

void belief_predict(belief *known, gpu_limits setting, belief_outlook *outlook) {
    double links[MAX_SAMPLES];
    predict_by_surfaces(known, setting, outlook);
    correct(known, known->count, links, outlook);
}

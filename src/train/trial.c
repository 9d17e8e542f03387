#include "train/trial.h"

#include "base/parallel.h"
#include "base/statistics.h"
#include "train/episode.h"

#include <stdlib.h>

static const uint64_t TRIAL_SEED = 0x7472696131;

typedef struct {
    double log_energy[ENTRANT_COUNT], late[ENTRANT_COUNT];
    forecast_score forecasts;
} episode_outcome;

typedef struct {
    const train_corpus *corpus;
    const learned_weights *weights;
    episode_outcome *outcomes;
    part_error *errors;
} trial_work;

static void play_episode(void *context, int index) {
    const trial_work *work = context;
    episode_outcome *outcome = &work->outcomes[index];
    part_error *error = &work->errors[index];
    random_stream chance = random_open(TRIAL_SEED, (uint64_t)index);
    train_episode *episode = malloc(sizeof *episode);
    bool played = episode || FAIL_MEMORY(error);
    if (played) episode_draw(episode, work->corpus, true, &chance);
    for (trial_entrant entrant = 0; played && entrant < ENTRANT_COUNT; entrant++) {
        episode->setup.method =
            (control_method){entrant == ENTRANT_PLAIN ? FORECAST_PLAIN : FORECAST_GRU,
                             entrant == ENTRANT_GRU_AND_PPO ? MARGIN_PPO : MARGIN_PLAIN, work->weights, NULL};
        played = experiment_run(&episode->setup, POLICY_PART, &episode->result, error);
        if (!played) break;
        outcome->log_energy[entrant] = log(episode->result.joules_per_frame);
        outcome->late[entrant] = episode->result.late;
    }
    if (played)
        forecast_score_load(work->weights, episode->frame_ms, episode->load.count, TRIAL_BLOCK_FRAMES,
                            &outcome->forecasts, NULL, error);
    free(episode);
}

static trial_figures sum_up(const episode_outcome *outcomes, int count, trial_entrant entrant,
                            double *costs) {
    trial_figures figures = {0};
    for (int i = 0; i < count; i++) {
        const episode_outcome *outcome = &outcomes[i];
        double energy_change = outcome->log_energy[entrant] - outcome->log_energy[ENTRANT_PLAIN];
        figures.energy_change += energy_change / count;
        figures.late += outcome->late[entrant] / count;
        figures.over_limit += (outcome->late[entrant] > SIM_LATE_LIMIT) / (double)count;
        costs[i] = energy_change + lateness_cost(outcome->late[entrant]) -
                   lateness_cost(outcome->late[ENTRANT_PLAIN]);
    }
    estimate cost = estimate_mean(costs, count);
    figures.cost_change = cost.mean;
    figures.cost_margin = cost.margin;
    return figures;
}

bool trial_run(const train_corpus *corpus, const learned_weights *weights, int episodes, int thread_count,
               trial_result *result, part_error *error) {
    size_t count = (size_t)episodes;
    trial_work work = {corpus, weights, calloc(count, sizeof *work.outcomes),
                       calloc(count, sizeof *work.errors)};
    double *costs = calloc(count, sizeof *costs);
    bool ran = (work.outcomes && work.errors && costs) || FAIL_MEMORY(error);
    if (ran) parallel_for(episodes, thread_count, play_episode, &work);
    ran = ran && error_none_of(work.errors, episodes, error);
    *result = (trial_result){.episodes = episodes};
    for (trial_entrant entrant = 0; ran && entrant < ENTRANT_COUNT; entrant++)
        result->entrants[entrant] = sum_up(work.outcomes, episodes, entrant, costs);
    for (int i = 0; ran && i < episodes; i++)
        for (int predictor = 0; predictor < PREDICTOR_COUNT; predictor++)
            result->forecast_error[predictor] += work.outcomes[i].forecasts.error[predictor] / episodes;
    free(work.outcomes);
    free(work.errors);
    free(costs);
    return ran;
}

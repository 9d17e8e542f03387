#include "train/exploration.h"

typedef struct {
    ppo_learner learner;
    random_stream *chance;
    ppo_rollout *rollouts;
    explored_run *run;
} explorer_state;

static ppo_learner learner_of(const train_round *round, network_kind network) {
    return (ppo_learner){*network_policy_shape(network), round->weights->parameters[network], *round->adam};
}

static void act(void *context, int agent, const float *observation, float *action) {
    explorer_state *state = context;
    ppo_act(&state->learner, &state->rollouts[agent], state->chance, observation, action);
}

static void watch(void *context, const sim_frame *frame) {
    explorer_state *state = context;
    state->run->frames[frame->index] = (explored_frame){frame->end_s, frame->energy_j, frame->avoidably_late,
                                                        (int)state->rollouts[0].rewards.count - 1};
}

bool explore_episode(const train_round *round, network_kind network, train_episode *episode,
                     random_stream *chance, ppo_rollout *rollouts, explored_run *run, part_error *error) {
    explorer_state state = {learner_of(round, network), chance, rollouts, run};
    experiment setup = episode->setup;
    setup.watcher = &(sim_watcher){watch, &state};
    setup.method =
        (control_method){FORECAST_GRU, MARGIN_PPO, round->weights, &(policy_explorer){act, &state}};
    bool paper = network == NETWORK_PAPER;
    if (!experiment_run(&setup, paper ? POLICY_PAPER : POLICY_PART, &episode->result, error)) return false;
    for (int agent = 0; agent < (paper ? setup.card_count : 1); agent++) ppo_cut_off(&rollouts[agent]);
    run->late = episode->result.late;
    return true;
}

bool explore_learn(const train_round *round, network_kind network, ppo_settings settings,
                   ppo_rollout *rollouts, int rollout_count, const part_error *errors, int error_count,
                   ppo_report *report, part_error *error) {
    ppo_learner learner = learner_of(round, network);
    random_stream chance = random_open(round->seed, UINT64_MAX);
    settings.adam.rate *= round->pace;
    bool learned = error_none_of(errors, error_count, error) &&
                   ppo_update(&learner, &settings, rollouts, rollout_count, &chance, report, error);
    *round->adam = learner.adam;
    for (int i = 0; i < rollout_count; i++) ppo_rollout_free(&rollouts[i]);
    return learned;
}

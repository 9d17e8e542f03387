/* The learner, and how it acts. */
#include "learn/ppo.h"

#include "learn/kernels.h"

#include <stdlib.h>
#include <string.h>

static const double FIRST_ACTION_GAIN = 0.01;

mlp_shape ppo_actor_shape(const ppo_shape *shape) {
    return (mlp_shape){3, {shape->observations, shape->width, shape->width, shape->actions}};
}

mlp_shape ppo_critic_shape(const ppo_shape *shape) {
    return (mlp_shape){3, {shape->observations, shape->width, shape->width, 1}};
}

size_t ppo_spread_offset(const ppo_shape *shape) {
    mlp_shape actor = ppo_actor_shape(shape);
    return mlp_parameter_count(&actor);
}

size_t ppo_critic_offset(const ppo_shape *shape) { return ppo_spread_offset(shape) + shape->actions; }

size_t ppo_parameter_count(const ppo_shape *shape) {
    mlp_shape critic = ppo_critic_shape(shape);
    return ppo_critic_offset(shape) + mlp_parameter_count(&critic);
}

bool ppo_learner_init(ppo_learner *learner, const ppo_shape *shape, double spread, random_stream *chance) {
    size_t count = ppo_parameter_count(shape);
    *learner = (ppo_learner){.shape = *shape, .parameters = floats_create(count)};
    if (!learner->parameters || !adam_init(&learner->adam, count)) {
        ppo_learner_free(learner);
        return false;
    }
    mlp_shape actor = ppo_actor_shape(shape), critic = ppo_critic_shape(shape);
    mlp_randomize(&actor, FIRST_ACTION_GAIN, chance, learner->parameters);
    for (int i = 0; i < shape->actions; i++)
        learner->parameters[ppo_spread_offset(shape) + i] = (float)log(spread);
    mlp_randomize(&critic, 1, chance, learner->parameters + ppo_critic_offset(shape));
    return true;
}

void ppo_learner_free(ppo_learner *learner) {
    free(learner->parameters);
    adam_free(&learner->adam);
    *learner = (ppo_learner){0};
}

/* A row without an action marks a cut-off. */
static void add_row(const ppo_shape *shape, ppo_rollout *rollout, const float *observation,
                    const float *action) {
    if (!ARRAY_RESERVE(rollout->observations, shape->observations) ||
        !ARRAY_RESERVE(rollout->actions, shape->actions) || !ARRAY_RESERVE(rollout->rewards, 1) ||
        !ARRAY_RESERVE(rollout->marks, 1)) {
        rollout->out_of_memory = true;
        return;
    }
    memcpy(rollout->observations.items + rollout->observations.count, observation,
           shape->observations * sizeof *observation);
    rollout->observations.count += shape->observations;
    for (int i = 0; i < shape->actions; i++)
        rollout->actions.items[rollout->actions.count++] = action ? action[i] : 0;
    rollout->rewards.items[rollout->rewards.count++] = 0;
    rollout->marks.items[rollout->marks.count++] = action ? PPO_GOES_ON : PPO_CUT_OFF;
}

void ppo_act(const ppo_learner *learner, ppo_rollout *rollout, random_stream *chance,
             const float *observation, float *action) {
    const ppo_shape *shape = &learner->shape;
    mlp_shape actor = ppo_actor_shape(shape);
    const float *log_spreads = learner->parameters + ppo_spread_offset(shape);
    mlp_infer(&actor, learner->parameters, observation, action);
    for (int i = 0; i < shape->actions; i++) action[i] += expf(log_spreads[i]) * (float)random_normal(chance);
    add_row(shape, rollout, observation, action);
}

bool ppo_episode_is_open(const ppo_rollout *rollout) {
    return rollout->marks.count > 0 && rollout->marks.items[rollout->marks.count - 1] == PPO_GOES_ON;
}

void ppo_reward(ppo_rollout *rollout, double reward) {
    if (ppo_episode_is_open(rollout)) rollout->rewards.items[rollout->rewards.count - 1] += (float)reward;
}

void ppo_end_episode(const ppo_shape *shape, ppo_rollout *rollout, const float *next_observation) {
    if (!ppo_episode_is_open(rollout)) return;
    if (next_observation)
        add_row(shape, rollout, next_observation, NULL);
    else
        rollout->marks.items[rollout->marks.count - 1] = PPO_FINISHED;
}

void ppo_cut_off(ppo_rollout *rollout) {
    if (ppo_episode_is_open(rollout)) rollout->marks.items[rollout->marks.count - 1] = PPO_CUT_OFF;
}

void ppo_rollout_clear(ppo_rollout *rollout) {
    rollout->observations.count = rollout->actions.count = rollout->rewards.count = rollout->marks.count = 0;
    rollout->out_of_memory = false;
}

void ppo_rollout_free(ppo_rollout *rollout) {
    free(rollout->observations.items);
    free(rollout->actions.items);
    free(rollout->rewards.items);
    free(rollout->marks.items);
    *rollout = (ppo_rollout){0};
}

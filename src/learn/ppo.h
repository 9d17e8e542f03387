/* Proximal policy optimisation, for actions that are real numbers: a Gaussian policy, the clipped objective,
 * generalised advantage estimation, and value and entropy terms. The environment drives it, step by step. */
#ifndef PART_LEARN_PPO_H
#define PART_LEARN_PPO_H

#include "base/array.h"
#include "base/error.h"
#include "learn/adam.h"
#include "learn/mlp.h"

/* The actor and the critic each have two hidden layers of `width`. */
typedef struct {
    int observations, actions, width;
} ppo_shape;

/* The parameters are the actor's, then each action's log spread, then the critic's. So a trained policy is
 * used through mlp_infer with this shape. */
mlp_shape ppo_actor_shape(const ppo_shape *shape);
mlp_shape ppo_critic_shape(const ppo_shape *shape);
size_t ppo_spread_offset(const ppo_shape *shape);
size_t ppo_critic_offset(const ppo_shape *shape);
size_t ppo_parameter_count(const ppo_shape *shape);

/* It holds nothing else that lasts from one update to the next. */
typedef struct {
    ppo_shape shape;
    float *parameters;
    adam_state adam;
} ppo_learner;

bool ppo_learner_init(ppo_learner *learner, const ppo_shape *shape, double spread, random_stream *chance);
void ppo_learner_free(ppo_learner *learner);

typedef enum {
    PPO_GOES_ON,
    PPO_FINISHED, /* nothing follows */
    PPO_CUT_OFF,  /* the row holds only the observation at which the episode was cut off */
} ppo_mark;

/* One agent's steps under the present policy, episode after episode. It starts as all zeros. */
typedef struct {
    ARRAY(float) observations, actions, rewards;
    ARRAY(ppo_mark) marks;
    bool out_of_memory; /* ppo_update reports it */
} ppo_rollout;

/* Samples an action, unclipped, and records the step. It only reads the learner, so threads may share one. */
void ppo_act(const ppo_learner *learner, ppo_rollout *rollout, random_stream *chance,
             const float *observation, float *action);
/* Adds to the reward of the episode's last step; does nothing if it has none. */
void ppo_reward(ppo_rollout *rollout, double reward);
/* Every episode must be ended before an update. `next_observation` is NULL if it really finished. */
void ppo_end_episode(const ppo_shape *shape, ppo_rollout *rollout, const float *next_observation);
/* Ends an episode for which no further observation exists: its last step serves as that observation. */
void ppo_cut_off(ppo_rollout *rollout);
/* Whether an episode has steps and has not been ended. */
bool ppo_episode_is_open(const ppo_rollout *rollout);
void ppo_rollout_clear(ppo_rollout *rollout);
void ppo_rollout_free(ppo_rollout *rollout);

typedef struct {
    double discount, gae_lambda, clip, value_weight, entropy_weight;
    int epochs, batch_size;
    adam_settings adam;
} ppo_settings;

/* Means over an update; unknown if it had no steps. */
typedef struct {
    long steps;
    double reward, value_loss, explained_variance, kl_divergence, clipped_fraction, spread;
} ppo_report;

/* On failure the learner is as it was. `report` may be NULL. */
bool ppo_update(ppo_learner *learner, const ppo_settings *settings, const ppo_rollout *rollouts,
                int rollout_count, random_stream *chance, ppo_report *report, part_error *error);

#endif

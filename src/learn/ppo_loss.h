/* What a PPO update minimises: the advantages of the steps, and the loss on a batch of them. */
#ifndef PART_LEARN_PPO_LOSS_H
#define PART_LEARN_PPO_LOSS_H

#include "learn/ppo.h"

/* A step, as the policy that took it saw it. The pointers are into its rollout. */
typedef struct {
    const float *observation, *action;
    ppo_mark mark;
    double reward, value, log_probability, advantage;
} ppo_step;

/* Generalised advantage estimation, over episodes that have all been ended. */
void ppo_estimate_advantages(const ppo_settings *settings, ppo_step *steps, size_t count);

/* Room to work on a batch. */
typedef struct {
    ppo_shape shape;
    mlp_tape *actor, *critic;
    float *observations, *mean_gradient, *value_gradient;
} ppo_batch;

bool ppo_batch_init(ppo_batch *batch, const ppo_shape *shape, int max_steps);
void ppo_batch_free(ppo_batch *batch);

/* Fills in the steps' values and log-probabilities. */
void ppo_appraise(ppo_batch *batch, const float *parameters, ppo_step *steps, int count);

/* Means over a batch. */
typedef struct {
    double total, value_loss, kl_divergence, clipped_fraction;
} ppo_loss;

/* Adds the total's gradient to `gradient`. */
ppo_loss ppo_backpropagate(ppo_batch *batch, const ppo_settings *settings, const float *parameters,
                           const ppo_step *steps, int count, float *gradient);

#endif

#include "learn/ppo_loss.h"

#include "base/number.h"
#include "learn/kernels.h"

#include <stdlib.h>
#include <string.h>

static const double LOG_ROOT_TWO_PI = 0.9189385332046727;

void ppo_estimate_advantages(const ppo_settings *settings, ppo_step *steps, size_t count) {
    double next_value = 0, next_advantage = 0;
    for (size_t i = count; i-- > 0;) {
        ppo_step *step = &steps[i];
        if (step->mark == PPO_FINISHED) next_value = next_advantage = 0;
        double surprise = step->reward + settings->discount * next_value - step->value;
        double inherited = settings->discount * settings->gae_lambda * next_advantage;
        step->advantage = step->mark == PPO_CUT_OFF ? 0 : surprise + inherited;
        next_value = step->value;
        next_advantage = step->advantage;
    }
}

bool ppo_batch_init(ppo_batch *batch, const ppo_shape *shape, int max_steps) {
    mlp_shape actor = ppo_actor_shape(shape), critic = ppo_critic_shape(shape);
    *batch = (ppo_batch){.shape = *shape,
                         .actor = mlp_tape_create(&actor, max_steps),
                         .critic = mlp_tape_create(&critic, max_steps),
                         .observations = floats_create((size_t)max_steps * shape->observations),
                         .mean_gradient = floats_create((size_t)max_steps * shape->actions),
                         .value_gradient = floats_create(max_steps)};
    if (batch->actor && batch->critic && batch->observations && batch->mean_gradient && batch->value_gradient)
        return true;
    ppo_batch_free(batch);
    return false;
}

void ppo_batch_free(ppo_batch *batch) {
    mlp_tape_destroy(batch->actor);
    mlp_tape_destroy(batch->critic);
    free(batch->observations);
    free(batch->mean_gradient);
    free(batch->value_gradient);
    *batch = (ppo_batch){0};
}

/* What the networks make of a batch. */
typedef struct {
    int actions;
    const float *means, *values;
    double inverse_spreads[MLP_MAX_WIDTH];
    double log_peak; /* the log of the density at the mean */
} opinion;

static void consult(ppo_batch *batch, const float *parameters, const ppo_step *steps, int count,
                    opinion *out) {
    const ppo_shape *shape = &batch->shape;
    size_t width = shape->observations;
    for (int i = 0; i < count; i++)
        memcpy(batch->observations + i * width, steps[i].observation, width * sizeof(float));
    out->actions = shape->actions;
    out->means = mlp_forward(batch->actor, parameters, batch->observations, count);
    out->values =
        mlp_forward(batch->critic, parameters + ppo_critic_offset(shape), batch->observations, count);
    out->log_peak = 0;
    for (int i = 0; i < out->actions; i++) {
        double log_spread = parameters[ppo_spread_offset(shape) + i];
        out->inverse_spreads[i] = exp(-log_spread);
        out->log_peak -= log_spread + LOG_ROOT_TWO_PI;
    }
}

/* How many spreads from the mean one part of a step's action lies. */
static double deviation(const opinion *now, const ppo_step *steps, int row, int part) {
    return (steps[row].action[part] - now->means[row * now->actions + part]) * now->inverse_spreads[part];
}

static double log_probability(const opinion *now, const ppo_step *steps, int row) {
    double sum = now->log_peak;
    for (int part = 0; part < now->actions; part++) sum -= square(deviation(now, steps, row, part)) / 2;
    return sum;
}

void ppo_appraise(ppo_batch *batch, const float *parameters, ppo_step *steps, int count) {
    opinion now;
    consult(batch, parameters, steps, count, &now);
    for (int row = 0; row < count; row++) {
        steps[row].value = now.values[row];
        steps[row].log_probability = log_probability(&now, steps, row);
    }
}

typedef struct {
    double mean, scale;
} normaliser;

/* A lone step keeps its advantage. */
static normaliser advantage_normaliser(const ppo_step *steps, int count) {
    if (count < 2) return (normaliser){0, 1};
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++) sum += steps[i].advantage;
    double mean = sum / count;
    for (int i = 0; i < count; i++) squares += square(steps[i].advantage - mean);
    return (normaliser){mean, 1 / (sqrt(squares / (count - 1)) + 1e-8)};
}

static void add_policy_term(ppo_batch *batch, double clip, const opinion *now, const ppo_step *steps,
                            int count, float *spread_gradient, ppo_loss *loss) {
    normaliser advantages = advantage_normaliser(steps, count);
    double share = 1.0 / count;
    for (int row = 0; row < count; row++) {
        double advantage = (steps[row].advantage - advantages.mean) * advantages.scale;
        double log_ratio = log_probability(now, steps, row) - steps[row].log_probability;
        double ratio = exp(log_ratio);
        double gain = advantage * ratio, clipped_gain = advantage * clamp(ratio, 1 - clip, 1 + clip);
        bool held = clipped_gain < gain;
        double by_log_probability = held ? 0 : -gain * share;
        for (int part = 0; part < now->actions; part++) {
            double away = deviation(now, steps, row, part);
            batch->mean_gradient[row * now->actions + part] =
                (float)(by_log_probability * away * now->inverse_spreads[part]);
            spread_gradient[part] += (float)(by_log_probability * (square(away) - 1));
        }
        loss->total -= (held ? clipped_gain : gain) * share;
        loss->kl_divergence += (ratio - 1 - log_ratio) * share;
        loss->clipped_fraction += (fabs(ratio - 1) > clip) * share;
    }
}

static void add_value_term(ppo_batch *batch, double weight, const opinion *now, const ppo_step *steps,
                           int count, ppo_loss *loss) {
    double share = 1.0 / count;
    for (int row = 0; row < count; row++) {
        double miss = now->values[row] - (steps[row].value + steps[row].advantage);
        batch->value_gradient[row] = (float)(2 * weight * miss * share);
        loss->value_loss += square(miss) * share;
    }
    loss->total += weight * loss->value_loss;
}

static void add_entropy_term(double weight, const opinion *now, float *spread_gradient, ppo_loss *loss) {
    loss->total -= weight * (now->actions / 2.0 - now->log_peak);
    for (int part = 0; part < now->actions; part++) spread_gradient[part] -= (float)weight;
}

ppo_loss ppo_backpropagate(ppo_batch *batch, const ppo_settings *settings, const float *parameters,
                           const ppo_step *steps, int count, float *gradient) {
    float *spread_gradient = gradient + ppo_spread_offset(&batch->shape);
    size_t critic = ppo_critic_offset(&batch->shape);
    opinion now;
    ppo_loss loss = {0};
    consult(batch, parameters, steps, count, &now);
    add_policy_term(batch, settings->clip, &now, steps, count, spread_gradient, &loss);
    add_value_term(batch, settings->value_weight, &now, steps, count, &loss);
    add_entropy_term(settings->entropy_weight, &now, spread_gradient, &loss);
    mlp_backward(batch->actor, parameters, batch->mean_gradient, gradient, NULL);
    mlp_backward(batch->critic, parameters + critic, batch->value_gradient, gradient + critic, NULL);
    return loss;
}

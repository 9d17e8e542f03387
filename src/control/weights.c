#include "control/weights.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

const char *network_name(network_kind network) {
    static const char *const NAMES[NETWORK_COUNT] = {"forecaster", "margin", "paper"};
    return NAMES[network];
}

const ppo_shape *network_policy_shape(network_kind network) {
    static const ppo_shape MARGIN = {MARGIN_OBSERVATIONS, MARGIN_ACTIONS, POLICY_WIDTH},
                           PAPER = {PAPER_OBSERVATIONS, 1, POLICY_WIDTH};
    return network == NETWORK_MARGIN ? &MARGIN : &PAPER;
}

size_t network_parameter_count(network_kind network) {
    return network == NETWORK_FORECASTER
               ? gru_parameter_count(&FORECASTER_GRU) + mlp_parameter_count(&FORECASTER_HEAD)
               : ppo_parameter_count(network_policy_shape(network));
}

static size_t total_count(void) {
    size_t total = 0;
    for (network_kind network = 0; network < NETWORK_COUNT; network++)
        total += network_parameter_count(network);
    return total;
}

learned_weights *weights_create(void) {
    learned_weights *weights = calloc(1, sizeof *weights + total_count() * sizeof *weights->storage);
    if (!weights) return NULL;
    float *next = weights->storage;
    for (network_kind network = 0; network < NETWORK_COUNT; network++) {
        weights->parameters[network] = next;
        next += network_parameter_count(network);
    }
    return weights;
}

learned_weights *weights_copy(const learned_weights *weights) {
    learned_weights *copy = weights_create();
    if (!copy) return NULL;
    memcpy(copy->trained_on, weights->trained_on, sizeof copy->trained_on);
    memcpy(copy->storage, weights->storage, total_count() * sizeof *copy->storage);
    return copy;
}

bool method_act(const control_method *method, network_kind network, int agent, const float *observation,
                float *action) {
    const ppo_shape *shape = network_policy_shape(network);
    for (int i = 0; i < shape->observations; i++)
        if (!isfinite(observation[i])) return false;
    mlp_shape actor = ppo_actor_shape(shape);
    if (method->explorer)
        method->explorer->act(method->explorer->context, agent, observation, action);
    else
        mlp_infer(&actor, method->weights->parameters[network], observation, action);
    for (int i = 0; i < shape->actions; i++) {
        if (!isfinite(action[i])) return false;
        action[i] = (float)clamp(action[i], -1, 1);
    }
    return true;
}

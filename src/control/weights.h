/* The learned networks' shapes and parameters. */
#ifndef PART_CONTROL_WEIGHTS_H
#define PART_CONTROL_WEIGHTS_H

#include "control/method.h"
#include "learn/gru.h"
#include "learn/ppo.h"

typedef enum { NETWORK_FORECASTER, NETWORK_MARGIN, NETWORK_PAPER, NETWORK_COUNT } network_kind;

enum { FORECASTER_INPUTS = 16, FORECASTER_UNITS = 24, FORECASTER_HEAD_WIDTH = 32, FORECASTER_OUTPUTS = 8 };
enum { MARGIN_OBSERVATIONS = 24, MARGIN_ACTIONS = 3, PAPER_OBSERVATIONS = 5, POLICY_WIDTH = 32 };

/* The forecaster's parameters are the GRU's, then those of a head that reads its state and its inputs. */
static const gru_shape FORECASTER_GRU = {FORECASTER_INPUTS, FORECASTER_UNITS};
static const mlp_shape FORECASTER_HEAD = {
    2, {FORECASTER_UNITS + FORECASTER_INPUTS, FORECASTER_HEAD_WIDTH, FORECASTER_OUTPUTS}};

struct learned_weights {
    float *parameters[NETWORK_COUNT];
    char trained_on[1024]; /* the names of the recorded loads, each between slashes */
    float storage[];
};

/* All zeros, in one block: release it with free. */
learned_weights *weights_create(void);
learned_weights *weights_copy(const learned_weights *weights);

const char *network_name(network_kind network);
size_t network_parameter_count(network_kind network);
/* For NETWORK_MARGIN and NETWORK_PAPER. */
const ppo_shape *network_policy_shape(network_kind network);

/* Asks the policy, or the explorer in its place. Actions lie in [-1, 1]. False if one is not a number. */
bool method_act(const control_method *method, network_kind network, int agent, const float *observation,
                float *action);

#endif

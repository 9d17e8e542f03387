/* A multilayer perceptron: tanh between the layers, and a linear output. Its parameters are one flat array,
 * and so is their gradient: for each layer the weights, [inputs][outputs], then the biases. */
#ifndef PART_LEARN_MLP_H
#define PART_LEARN_MLP_H

#include "base/random.h"

#include <stddef.h>

enum { MLP_MAX_LAYERS = 3, MLP_MAX_WIDTH = 128 };

typedef struct {
    int layer_count;
    int widths[MLP_MAX_LAYERS + 1]; /* the inputs, then each layer's outputs */
} mlp_shape;

size_t mlp_parameter_count(const mlp_shape *shape);
/* Orthogonal weights and zero biases. A small `output_gain` makes the first outputs nearly zero. */
void mlp_randomize(const mlp_shape *shape, double output_gain, random_stream *chance, float *parameters);

/* One row, with no allocation. */
void mlp_infer(const mlp_shape *shape, const float *parameters, const float *inputs, float *outputs);

/* What a forward pass over many rows keeps for the backward pass. */
typedef struct mlp_tape mlp_tape;

mlp_tape *mlp_tape_create(const mlp_shape *shape, int max_rows);
void mlp_tape_destroy(mlp_tape *tape);
/* Takes [rows][inputs], which must last until the backward pass, and returns [rows][outputs]. */
const float *mlp_forward(mlp_tape *tape, const float *parameters, const float *inputs, int rows);
/* Adds to `gradient`. Overwrites `input_gradient`, [rows][inputs], unless it is NULL. */
void mlp_backward(mlp_tape *tape, const float *parameters, const float *output_gradient, float *gradient,
                  float *input_gradient);

#endif

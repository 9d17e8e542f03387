/* A linear layer, of which both networks are made. Its parameters are the weights, [inputs][outputs], and
 * then the biases. */
#ifndef PART_LEARN_LAYER_H
#define PART_LEARN_LAYER_H

#include <stddef.h>

typedef struct {
    int inputs, outputs;
} layer_shape;

static inline size_t layer_weight_count(layer_shape layer) { return (size_t)layer.inputs * layer.outputs; }
static inline size_t layer_parameter_count(layer_shape layer) {
    return layer_weight_count(layer) + layer.outputs;
}

void layer_forward(layer_shape layer, const float *parameters, const float *inputs, int rows, float *outputs);
void layer_add_gradient(layer_shape layer, const float *inputs, const float *output_gradient, int rows,
                        float *gradient);

/* The weights as [outputs][inputs], which is how layer_input_gradient takes them. */
void layer_transpose(layer_shape layer, const float *parameters, float *transposed);
/* Adds the gradient to `start`, which may be NULL or `input_gradient` itself. */
void layer_input_gradient(layer_shape layer, const float *transposed, const float *output_gradient, int rows,
                          const float *start, float *input_gradient);

#endif

#include "learn/layer.h"

#include "learn/kernels.h"

void layer_forward(layer_shape layer, const float *parameters, const float *inputs, int rows,
                   float *outputs) {
    kernels_in_use()->multiply(&(matrix_product){.rows = rows,
                                                 .columns = layer.outputs,
                                                 .depth = layer.inputs,
                                                 .left = inputs,
                                                 .left_row_step = layer.inputs,
                                                 .left_depth_step = 1,
                                                 .right = parameters,
                                                 .start = parameters + layer_weight_count(layer),
                                                 .out = outputs});
}

void layer_add_gradient(layer_shape layer, const float *inputs, const float *output_gradient, int rows,
                        float *gradient) {
    matrix_product product = {.rows = layer.inputs,
                              .columns = layer.outputs,
                              .depth = rows,
                              .left = inputs,
                              .left_row_step = 1,
                              .left_depth_step = layer.inputs,
                              .right = output_gradient,
                              .start_row_step = layer.outputs};
    product.start = product.out = gradient;
    kernels_in_use()->multiply(&product);

    /* The biases are the weights of an input that is always 1. */
    product.rows = 1;
    product.left = &(const float){1};
    product.left_depth_step = 0;
    product.start = product.out = gradient + layer_weight_count(layer);
    kernels_in_use()->multiply(&product);
}

void layer_transpose(layer_shape layer, const float *parameters, float *transposed) {
    for (int output = 0; output < layer.outputs; output++)
        for (int input = 0; input < layer.inputs; input++)
            *transposed++ = parameters[(size_t)input * layer.outputs + output];
}

void layer_input_gradient(layer_shape layer, const float *transposed, const float *output_gradient, int rows,
                          const float *start, float *input_gradient) {
    kernels_in_use()->multiply(&(matrix_product){.rows = rows,
                                                 .columns = layer.inputs,
                                                 .depth = layer.outputs,
                                                 .left = output_gradient,
                                                 .left_row_step = layer.outputs,
                                                 .left_depth_step = 1,
                                                 .right = transposed,
                                                 .start = start,
                                                 .start_row_step = layer.inputs,
                                                 .out = input_gradient});
}

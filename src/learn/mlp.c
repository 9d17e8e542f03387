#include "learn/mlp.h"

#include "learn/kernels.h"
#include "learn/layer.h"

#include <stdlib.h>

struct mlp_tape {
    mlp_shape shape;
    int rows;
    const float *inputs;
    float *outputs[MLP_MAX_LAYERS];
    float *input_gradients[MLP_MAX_LAYERS]; /* the first layer's is the caller's */
    float *transposed[MLP_MAX_LAYERS];
};

static layer_shape layer_of(const mlp_shape *shape, int index) {
    return (layer_shape){shape->widths[index], shape->widths[index + 1]};
}

size_t mlp_parameter_count(const mlp_shape *shape) {
    size_t count = 0;
    for (int i = 0; i < shape->layer_count; i++) count += layer_parameter_count(layer_of(shape, i));
    return count;
}

static double dot(const float *a, const float *b, int length, size_t step) {
    double sum = 0;
    for (int i = 0; i < length; i++) sum += (double)a[i * step] * b[i * step];
    return sum;
}

/* Gram-Schmidt on random rows or columns, whichever are fewer. */
static void randomize_layer(layer_shape layer, double gain, random_stream *chance, float *parameters) {
    bool by_rows = layer.inputs <= layer.outputs;
    int count = by_rows ? layer.inputs : layer.outputs, length = by_rows ? layer.outputs : layer.inputs;
    size_t apart = by_rows ? layer.outputs : 1, step = by_rows ? 1 : layer.outputs;
    for (int index = 0; index < count; index++) {
        float *vector = parameters + index * apart;
        for (int i = 0; i < length; i++) vector[i * step] = (float)random_normal(chance);
        for (const float *earlier = parameters; earlier < vector; earlier += apart) {
            double shared = dot(vector, earlier, length, step);
            for (int i = 0; i < length; i++) vector[i * step] -= (float)(shared * earlier[i * step]);
        }
        double norm = sqrt(dot(vector, vector, length, step));
        for (int i = 0; i < length; i++) vector[i * step] /= (float)norm;
    }
    for (size_t i = 0; i < layer_parameter_count(layer); i++)
        parameters[i] = i < layer_weight_count(layer) ? (float)(gain * parameters[i]) : 0;
}

void mlp_randomize(const mlp_shape *shape, double output_gain, random_stream *chance, float *parameters) {
    for (int i = 0; i < shape->layer_count; i++) {
        randomize_layer(layer_of(shape, i), i + 1 < shape->layer_count ? M_SQRT2 : output_gain, chance,
                        parameters);
        parameters += layer_parameter_count(layer_of(shape, i));
    }
}

static void run_layers(const mlp_shape *shape, const float *parameters, const float *inputs, int rows,
                       float *const *outputs) {
    for (int i = 0; i < shape->layer_count; i++) {
        layer_shape layer = layer_of(shape, i);
        layer_forward(layer, parameters, inputs, rows, outputs[i]);
        if (i + 1 < shape->layer_count)
            kernels_in_use()->tanh_forward(outputs[i], (size_t)rows * layer.outputs);
        parameters += layer_parameter_count(layer);
        inputs = outputs[i];
    }
}

void mlp_infer(const mlp_shape *shape, const float *parameters, const float *inputs, float *outputs) {
    _Alignas(32) float hidden[MLP_MAX_LAYERS][MLP_MAX_WIDTH];
    float *layer_outputs[MLP_MAX_LAYERS];
    for (int i = 0; i < MLP_MAX_LAYERS; i++)
        layer_outputs[i] = i + 1 < shape->layer_count ? hidden[i] : outputs;
    run_layers(shape, parameters, inputs, 1, layer_outputs);
}

mlp_tape *mlp_tape_create(const mlp_shape *shape, int max_rows) {
    mlp_tape *tape = calloc(1, sizeof *tape);
    if (!tape) return NULL;
    tape->shape = *shape;
    for (int i = 0; i < shape->layer_count; i++) {
        layer_shape layer = layer_of(shape, i);
        tape->outputs[i] = floats_create((size_t)max_rows * layer.outputs);
        tape->input_gradients[i] = floats_create(i > 0 ? (size_t)max_rows * layer.inputs : 0);
        tape->transposed[i] = floats_create(layer_weight_count(layer));
        if (!tape->outputs[i] || !tape->input_gradients[i] || !tape->transposed[i]) {
            mlp_tape_destroy(tape);
            return NULL;
        }
    }
    return tape;
}

void mlp_tape_destroy(mlp_tape *tape) {
    if (!tape) return;
    for (int i = 0; i < MLP_MAX_LAYERS; i++) {
        free(tape->outputs[i]);
        free(tape->input_gradients[i]);
        free(tape->transposed[i]);
    }
    free(tape);
}

const float *mlp_forward(mlp_tape *tape, const float *parameters, const float *inputs, int rows) {
    tape->inputs = inputs;
    tape->rows = rows;
    run_layers(&tape->shape, parameters, inputs, rows, tape->outputs);
    return tape->outputs[tape->shape.layer_count - 1];
}

void mlp_backward(mlp_tape *tape, const float *parameters, const float *output_gradient, float *gradient,
                  float *input_gradient) {
    unsigned saved = denormals_suspend();
    size_t offset = mlp_parameter_count(&tape->shape);
    for (int i = tape->shape.layer_count - 1; i >= 0; i--) {
        layer_shape layer = layer_of(&tape->shape, i);
        const float *inputs = i > 0 ? tape->outputs[i - 1] : tape->inputs;
        float *by_inputs = i > 0 ? tape->input_gradients[i] : input_gradient;
        offset -= layer_parameter_count(layer);
        layer_add_gradient(layer, inputs, output_gradient, tape->rows, gradient + offset);
        if (!by_inputs) break;
        layer_transpose(layer, parameters + offset, tape->transposed[i]);
        layer_input_gradient(layer, tape->transposed[i], output_gradient, tape->rows, NULL, by_inputs);
        if (i > 0) kernels_in_use()->tanh_backward(inputs, by_inputs, (size_t)tape->rows * layer.inputs);
        output_gradient = by_inputs;
    }
    denormals_resume(saved);
}

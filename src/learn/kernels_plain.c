/* The kernels as their equations: the reference for the vectorised ones, and the fallback. */
#include "learn/kernels.h"

#include <math.h>

static void multiply(const matrix_product *product) {
    int columns = product->columns;
    for (int row = 0; row < product->rows; row++) {
        float *out = product->out + (size_t)row * columns;
        for (int column = 0; column < columns; column++)
            out[column] = product->start ? product->start[row * product->start_row_step + column] : 0;
        for (int term = 0; term < product->depth; term++) {
            float left = product->left[row * product->left_row_step + term * product->left_depth_step];
            const float *right = product->right + (size_t)term * columns;
            for (int column = 0; column < columns; column++) out[column] += left * right[column];
        }
    }
}

static void tanh_forward(float *values, size_t count) {
    for (size_t i = 0; i < count; i++) values[i] = tanhf(values[i]);
}

static void tanh_backward(const float *outputs, float *gradient, size_t count) {
    for (size_t i = 0; i < count; i++) gradient[i] *= 1 - outputs[i] * outputs[i];
}

static float sigmoid(float value) { return 1 / (1 + expf(-value)); }

static void cell_forward(const gru_cell *cell, float *after) {
    size_t units = cell->units;
    float *gates = cell->gates;
    for (int row = 0; row < cell->rows; row++)
        for (size_t unit = 0; unit < units; unit++) {
            size_t state = row * units + unit;
            size_t reset = 3 * units * row + unit, update = reset + units, candidate = update + units;
            gates[reset] = sigmoid(gates[reset] + cell->from_state[reset]);
            gates[update] = sigmoid(gates[update] + cell->from_state[update]);
            gates[candidate] = tanhf(gates[candidate] + gates[reset] * cell->from_state[candidate]);
            after[state] = gates[candidate] + gates[update] * (cell->before[state] - gates[candidate]);
        }
}

static void cell_backward(const gru_cell *cell, const gru_cell_gradient *gradient) {
    size_t units = cell->units;
    const float *gates = cell->gates;
    for (int row = 0; row < cell->rows; row++)
        for (size_t unit = 0; unit < units; unit++) {
            size_t state = row * units + unit;
            size_t reset = 3 * units * row + unit, update = reset + units, candidate = update + units;
            float by_after = gradient->direct[state] + gradient->carried[state];
            float by_mixed = by_after * (1 - gates[update]);
            float by_candidate = by_mixed * (1 - gates[candidate] * gates[candidate]);
            float by_recalled = by_candidate * gates[reset];
            gradient->from_input[reset] = gradient->from_state[reset] =
                by_recalled * cell->from_state[candidate] * (1 - gates[reset]);
            gradient->from_input[update] = gradient->from_state[update] =
                by_mixed * gates[update] * (cell->before[state] - gates[candidate]);
            gradient->from_input[candidate] = by_candidate;
            gradient->from_state[candidate] = by_recalled;
            gradient->carried[state] = by_after * gates[update];
        }
}

static double sum_of_squares(const float *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += (double)values[i] * values[i];
    return sum;
}

static void adam(const adam_move *move) {
    for (size_t i = 0; i < move->count; i++) {
        float gradient = move->gradient[i] * move->gradient_scale;
        move->mean[i] += move->mean_gain * (gradient - move->mean[i]);
        move->variance[i] += move->variance_gain * (gradient * gradient - move->variance[i]);
        move->parameters[i] -= move->rate * move->mean[i] / (sqrtf(move->variance[i]) + move->epsilon);
    }
}

const kernel_set *kernels_plain(void) {
    static const kernel_set set = {"plain",      multiply,      tanh_forward,   tanh_backward,
                                   cell_forward, cell_backward, sum_of_squares, adam};
    return &set;
}

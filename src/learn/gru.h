/* One layer of gated recurrent units, with the equations of PyTorch's. Its parameters are one flat array,
 * and so is their gradient: the inputs' weights, [inputs][3][units], and biases, then the same for the state.
 * The gates are in PyTorch's order: reset, update, candidate. */
#ifndef PART_LEARN_GRU_H
#define PART_LEARN_GRU_H

#include "base/random.h"

#include <stddef.h>

enum { GRU_MAX_UNITS = 64 };

typedef struct {
    int inputs, units;
} gru_shape;

size_t gru_parameter_count(const gru_shape *shape);
void gru_randomize(const gru_shape *shape, random_stream *chance, float *parameters);

/* Moves `rows` sequences on by one step, with no allocation. Takes [rows][inputs] and [rows][units]. */
void gru_step(const gru_shape *shape, const float *parameters, const float *inputs, int rows, float *states);

/* What a forward pass over whole sequences keeps for backpropagation through time. */
typedef struct gru_tape gru_tape;

gru_tape *gru_tape_create(const gru_shape *shape, int steps, int rows);
void gru_tape_destroy(gru_tape *tape);
/* Starts from zero states. Takes [steps][rows][inputs], which must last until the backward pass, and returns
 * the state after each step, [steps][rows][units]. */
const float *gru_forward(gru_tape *tape, const float *parameters, const float *inputs);
/* Takes the loss's gradient by each of those states, and adds to `gradient`. */
void gru_backward(gru_tape *tape, const float *parameters, const float *state_gradient, float *gradient);

#endif

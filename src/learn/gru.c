#include "learn/gru.h"

#include "learn/kernels.h"
#include "learn/layer.h"

#include <stdlib.h>
#include <string.h>

enum { GATES = 3, ROWS_AT_ONCE = 6 };

struct gru_tape {
    gru_shape shape;
    int steps, rows;
    const float *inputs;
    float *states;             /* [1 + steps][rows][units], from the zeros before the first step */
    float *gates, *from_state; /* [steps][rows][GATES][units] */
    gru_cell_gradient gradient;
    float *transposed;
};

static layer_shape input_layer(const gru_shape *shape) {
    return (layer_shape){shape->inputs, GATES * shape->units};
}

static layer_shape state_layer(const gru_shape *shape) {
    return (layer_shape){shape->units, GATES * shape->units};
}

static size_t state_layer_offset(const gru_shape *shape) { return layer_parameter_count(input_layer(shape)); }

size_t gru_parameter_count(const gru_shape *shape) {
    return state_layer_offset(shape) + layer_parameter_count(state_layer(shape));
}

void gru_randomize(const gru_shape *shape, random_stream *chance, float *parameters) {
    for (size_t i = 0; i < gru_parameter_count(shape); i++)
        parameters[i] = (float)((2 * random_uniform(chance) - 1) / sqrt(shape->units));
}

static void advance(const gru_shape *shape, const float *parameters, const float *inputs,
                    const gru_cell *cell, float *after) {
    layer_forward(input_layer(shape), parameters, inputs, cell->rows, cell->gates);
    layer_forward(state_layer(shape), parameters + state_layer_offset(shape), cell->before, cell->rows,
                  cell->from_state);
    kernels_in_use()->gru_forward(cell, after);
}

void gru_step(const gru_shape *shape, const float *parameters, const float *inputs, int rows, float *states) {
    _Alignas(32) float gates[ROWS_AT_ONCE * GATES * GRU_MAX_UNITS];
    _Alignas(32) float from_state[ROWS_AT_ONCE * GATES * GRU_MAX_UNITS];
    for (int row = 0; row < rows; row += ROWS_AT_ONCE) {
        float *state = states + (size_t)row * shape->units;
        int count = rows - row < ROWS_AT_ONCE ? rows - row : ROWS_AT_ONCE;
        gru_cell cell = {count, shape->units, gates, from_state, state};
        advance(shape, parameters, inputs + (size_t)row * shape->inputs, &cell, state);
    }
}

gru_tape *gru_tape_create(const gru_shape *shape, int steps, int rows) {
    gru_tape *tape = malloc(sizeof *tape);
    if (!tape) return NULL;
    size_t per_step = (size_t)rows * shape->units;
    *tape = (gru_tape){.shape = *shape,
                       .steps = steps,
                       .rows = rows,
                       .states = floats_create(per_step * (steps + 1)),
                       .gates = floats_create(GATES * per_step * steps),
                       .from_state = floats_create(GATES * per_step * steps),
                       .gradient = {.carried = floats_create(per_step),
                                    .from_input = floats_create(GATES * per_step),
                                    .from_state = floats_create(GATES * per_step)},
                       .transposed = floats_create(layer_weight_count(state_layer(shape)))};
    if (tape->states && tape->gates && tape->from_state && tape->gradient.carried &&
        tape->gradient.from_input && tape->gradient.from_state && tape->transposed)
        return tape;
    gru_tape_destroy(tape);
    return NULL;
}

void gru_tape_destroy(gru_tape *tape) {
    if (!tape) return;
    free(tape->states);
    free(tape->gates);
    free(tape->from_state);
    free(tape->gradient.carried);
    free(tape->gradient.from_input);
    free(tape->gradient.from_state);
    free(tape->transposed);
    free(tape);
}

static size_t states_before(const gru_tape *tape, int step) {
    return (size_t)step * tape->rows * tape->shape.units;
}

static const float *inputs_at(const gru_tape *tape, int step) {
    return tape->inputs + (size_t)step * tape->rows * tape->shape.inputs;
}

static gru_cell cell_at(const gru_tape *tape, int step) {
    size_t at = states_before(tape, step);
    return (gru_cell){tape->rows, tape->shape.units, tape->gates + GATES * at, tape->from_state + GATES * at,
                      tape->states + at};
}

const float *gru_forward(gru_tape *tape, const float *parameters, const float *inputs) {
    tape->inputs = inputs;
    for (int step = 0; step < tape->steps; step++) {
        gru_cell cell = cell_at(tape, step);
        advance(&tape->shape, parameters, inputs_at(tape, step), &cell,
                tape->states + states_before(tape, step + 1));
    }
    return tape->states + states_before(tape, 1);
}

void gru_backward(gru_tape *tape, const float *parameters, const float *state_gradient, float *gradient) {
    unsigned saved = denormals_suspend();
    const gru_shape *shape = &tape->shape;
    gru_cell_gradient *by = &tape->gradient;
    size_t offset = state_layer_offset(shape);
    layer_transpose(state_layer(shape), parameters + offset, tape->transposed);
    memset(by->carried, 0, states_before(tape, 1) * sizeof *by->carried);
    for (int step = tape->steps - 1; step >= 0; step--) {
        gru_cell cell = cell_at(tape, step);
        by->direct = state_gradient + states_before(tape, step);
        kernels_in_use()->gru_backward(&cell, by);
        layer_add_gradient(input_layer(shape), inputs_at(tape, step), by->from_input, cell.rows, gradient);
        layer_add_gradient(state_layer(shape), cell.before, by->from_state, cell.rows, gradient + offset);
        layer_input_gradient(state_layer(shape), tape->transposed, by->from_state, cell.rows, by->carried,
                             by->carried);
    }
    denormals_resume(saved);
}

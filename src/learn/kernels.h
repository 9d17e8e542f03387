/* The arithmetic under the networks, as a plain set and a vectorised one. Each gives the same bits every time
 * and lets NaN through. The two differ by rounding. */
#ifndef PART_LEARN_KERNELS_H
#define PART_LEARN_KERNELS_H

#include <stdbool.h>
#include <stddef.h>

/* out = start + left × right. The steps let `left` be read transposed, and `start` be one repeated row. */
typedef struct {
    int rows, columns, depth;
    const float *left; /* [rows][depth] */
    size_t left_row_step, left_depth_step;
    const float *right; /* [depth][columns] */
    const float *start; /* NULL for zeros; may be `out` */
    size_t start_row_step;
    float *out; /* [rows][columns] */
} matrix_product;

/* One step of a GRU. A row of gates is [3][units]: reset, update, candidate. */
typedef struct {
    int rows, units;
    float *gates;        /* the inputs' share of each gate, which the forward kernel turns into the gate */
    float *from_state;   /* the state's share */
    const float *before; /* the state, [rows][units] */
} gru_cell;

typedef struct {
    const float *direct; /* by the new state, from this step's loss */
    float *carried; /* by the new state, from later steps; becomes the old state's, less the gates' part */
    float *from_input, *from_state;
} gru_cell_gradient;

typedef struct {
    size_t count;
    float *parameters, *gradient, *mean, *variance;
    float gradient_scale, mean_gain, variance_gain, rate, epsilon;
} adam_move;

typedef struct {
    const char *name;
    void (*multiply)(const matrix_product *product);
    void (*tanh_forward)(float *values, size_t count);
    void (*tanh_backward)(const float *outputs, float *gradient, size_t count);
    /* `after` may be the cell's `before`. */
    void (*gru_forward)(const gru_cell *cell, float *after);
    void (*gru_backward)(const gru_cell *cell, const gru_cell_gradient *gradient);
    double (*sum_of_squares)(const float *values, size_t count);
    void (*adam)(const adam_move *move);
} kernel_set;

const kernel_set *kernels_plain(void);
/* NULL on a processor without AVX2 and FMA. */
const kernel_set *kernels_vectorised(void);

/* The fastest set, unless one was chosen. */
const kernel_set *kernels_in_use(void);
/* For tests and benchmarks: it holds for the whole process. NULL goes back to the fastest. */
void kernels_choose(const kernel_set *set);

/* Gradients fade through time and Adam's moments decay, into numbers so small that many processors take a
 * hundred times as long over them. Between these calls, this thread takes such numbers for zero. */
unsigned denormals_suspend(void);
void denormals_resume(unsigned saved);

/* Zeros that start on a cache line. Release with free. */
float *floats_create(size_t count);

#endif

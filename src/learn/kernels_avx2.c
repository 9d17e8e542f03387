/* The kernels for AVX2 and FMA. Only the marked functions use those, so the file is safe on any processor. */
#include "learn/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL static __attribute__((target("avx2,fma")))
/* Inlined with constant sizes and unrolled, a tile's arrays become registers. */
#define INLINED KERNEL inline __attribute__((always_inline))
#ifdef __clang__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 8")
#endif

typedef __m256 floats;

enum { LANES = 8, MAX_TILE_ROWS = 6, MAX_TILE_VECTORS = 8, CACHED_DEPTH = 128 };

INLINED floats all(float value) { return _mm256_set1_ps(value); }

INLINED __m256i first_lanes(size_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

/* These touch no more than the `left` floats that remain. */
INLINED floats load(const float *from, size_t left) {
    return left >= LANES ? _mm256_loadu_ps(from) : _mm256_maskload_ps(from, first_lanes(left));
}

INLINED void store(float *to, size_t left, floats values) {
    if (left >= LANES)
        _mm256_storeu_ps(to, values);
    else
        _mm256_maskstore_ps(to, first_lanes(left), values);
}

/* `rows` by `vectors` of the result, each vector of `lanes` columns, summed in registers. */
INLINED void multiply_tile(const matrix_product *product, size_t row, size_t column, int rows, int vectors,
                           size_t lanes) {
    size_t columns = product->columns;
    floats sums[MAX_TILE_ROWS][MAX_TILE_VECTORS];
    UNROLLED for (int r = 0; r < rows; r++) {
        size_t at = (row + r) * product->start_row_step + column;
        UNROLLED for (int v = 0; v < vectors; v++) {
            sums[r][v] = product->start ? load(&product->start[at + v * LANES], lanes) : all(0);
        }
    }
    const float *left = product->left + row * product->left_row_step, *right = product->right + column;
    for (size_t term = 0; term < (size_t)product->depth; term++) {
        UNROLLED for (int r = 0; r < rows; r++) {
            floats factor = all(left[r * product->left_row_step + term * product->left_depth_step]);
            UNROLLED for (int v = 0; v < vectors; v++) {
                floats other = load(&right[term * columns + v * LANES], lanes);
                sums[r][v] = _mm256_fmadd_ps(factor, other, sums[r][v]);
            }
        }
    }
    float *out = product->out + row * columns + column;
    UNROLLED for (int r = 0; r < rows; r++) {
        UNROLLED for (int v = 0; v < vectors; v++) store(&out[r * columns + v * LANES], lanes, sums[r][v]);
    }
}

/* As many whole tiles as fit from `column` on. Returns the column after them. */
INLINED int multiply_tiles(const matrix_product *product, int row, int column, int rows, int vectors) {
    for (; column + vectors * LANES <= product->columns; column += vectors * LANES)
        multiply_tile(product, row, column, rows, vectors, LANES);
    return column;
}

/* Likewise for bands of `rows`. The fewer the rows, the wider a tile must be to keep the processor busy. */
INLINED int multiply_bands(const matrix_product *product, int row, int rows) {
    for (; row + rows <= product->rows; row += rows) {
        int column = 0;
        if (rows == 1) column = multiply_tiles(product, row, column, rows, MAX_TILE_VECTORS);
        if (rows <= 2) column = multiply_tiles(product, row, column, rows, 4);
        column = multiply_tiles(product, row, column, rows, 2);
        column = multiply_tiles(product, row, column, rows, 1);
        if (column < product->columns) multiply_tile(product, row, column, rows, 1, product->columns % LANES);
    }
    return row;
}

KERNEL void multiply_shallow(const matrix_product *product) {
    int row = multiply_bands(product, 0, MAX_TILE_ROWS);
    row = multiply_bands(product, row, 4);
    row = multiply_bands(product, row, 2);
    multiply_bands(product, row, 1);
}

/* Every band reads all of `right`, so a deep product goes in slices that stay in the cache. */
static void multiply(const matrix_product *product) {
    if (product->depth <= CACHED_DEPTH) {
        multiply_shallow(product);
        return;
    }
    matrix_product slice = *product;
    for (int term = 0; term < product->depth; term += CACHED_DEPTH) {
        slice.depth = product->depth - term < CACHED_DEPTH ? product->depth - term : CACHED_DEPTH;
        slice.left = product->left + term * product->left_depth_step;
        slice.right = product->right + (size_t)term * product->columns;
        multiply_shallow(&slice);
        slice.start = product->out;
        slice.start_row_step = product->columns;
    }
}

/* e^x - 1, which keeps its precision near zero: x = n ln 2 + rest, and a Taylor series for the rest. */
INLINED floats exp_minus_one(floats x) {
    /* Given a NaN, min and max return their second argument. */
    x = _mm256_max_ps(all(-40), _mm256_min_ps(all(40), x));
    __m256i n = _mm256_cvtps_epi32(x * 1.44269504F);
    floats rest = _mm256_fnmadd_ps(_mm256_cvtepi32_ps(n), all(0.693147181F), x);
    floats series = _mm256_fmadd_ps(all(1.F / 720), rest, all(1.F / 120));
    series = _mm256_fmadd_ps(series, rest, all(1.F / 24));
    series = _mm256_fmadd_ps(series, rest, all(1.F / 6));
    series = _mm256_fmadd_ps(series, rest, all(1.F / 2));
    series = _mm256_fmadd_ps(series, rest * rest, rest);
    floats two_to_n = _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_add_epi32(n, _mm256_set1_epi32(127)), 23));
    return _mm256_fmadd_ps(two_to_n, series, two_to_n - 1);
}

INLINED floats tanh_of(floats x) {
    floats grown = exp_minus_one(x + x);
    return grown / (grown + 2);
}

INLINED floats sigmoid_of(floats x) { return 1 / (exp_minus_one(-x) + 2); }

INLINED floats tanh_slope(floats output) { return _mm256_fnmadd_ps(output, output, all(1)); }

KERNEL void tanh_forward(float *values, size_t count) {
    for (size_t i = 0; i < count; i += LANES)
        store(values + i, count - i, tanh_of(load(values + i, count - i)));
}

KERNEL void tanh_backward(const float *outputs, float *gradient, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        size_t left = count - i;
        store(gradient + i, left, load(gradient + i, left) * tanh_slope(load(outputs + i, left)));
    }
}

/* In two passes, because short chains of dependent instructions overlap better than one long one. */
KERNEL void cell_forward(const gru_cell *cell, float *after) {
    size_t units = cell->units, rows = cell->rows;
    float *gates = cell->gates;
    const float *from_state = cell->from_state, *before = cell->before;
    for (size_t row = 0; row < rows; row++)
        for (size_t gate = 0; gate < 2 * units; gate += LANES) {
            size_t left = 2 * units - gate, at = 3 * units * row + gate;
            store(gates + at, left, sigmoid_of(load(gates + at, left) + load(from_state + at, left)));
        }
    for (size_t row = 0; row < rows; row++)
        for (size_t unit = 0; unit < units; unit += LANES) {
            size_t left = units - unit, state = row * units + unit;
            size_t reset = 3 * units * row + unit, update = reset + units, candidate = update + units;
            floats fresh =
                tanh_of(_mm256_fmadd_ps(load(gates + reset, left), load(from_state + candidate, left),
                                        load(gates + candidate, left)));
            floats kept = load(before + state, left) - fresh;
            store(after + state, left, _mm256_fmadd_ps(load(gates + update, left), kept, fresh));
            store(gates + candidate, left, fresh);
        }
}

KERNEL void cell_backward(const gru_cell *cell, const gru_cell_gradient *gradient) {
    size_t units = cell->units;
    for (int row = 0; row < cell->rows; row++)
        for (size_t unit = 0; unit < units; unit += LANES) {
            size_t left = units - unit, state = row * units + unit;
            size_t reset = 3 * units * row + unit, update = reset + units, candidate = update + units;
            floats reset_gate = load(cell->gates + reset, left),
                   update_gate = load(cell->gates + update, left);
            floats fresh = load(cell->gates + candidate, left);
            floats by_after = load(gradient->direct + state, left) + load(gradient->carried + state, left);
            floats by_mixed = by_after * (1 - update_gate);
            floats by_candidate = by_mixed * tanh_slope(fresh);
            floats by_recalled = by_candidate * reset_gate;
            floats by_reset = by_recalled * load(cell->from_state + candidate, left) * (1 - reset_gate);
            floats by_update = by_mixed * update_gate * (load(cell->before + state, left) - fresh);
            store(gradient->from_input + reset, left, by_reset);
            store(gradient->from_state + reset, left, by_reset);
            store(gradient->from_input + update, left, by_update);
            store(gradient->from_state + update, left, by_update);
            store(gradient->from_input + candidate, left, by_candidate);
            store(gradient->from_state + candidate, left, by_recalled);
            store(gradient->carried + state, left, by_after * update_gate);
        }
}

KERNEL double sum_of_squares(const float *values, size_t count) {
    __m256d low_sum = _mm256_setzero_pd(), high_sum = low_sum;
    for (size_t i = 0; i < count; i += LANES) {
        floats some = load(values + i, count - i);
        __m256d low = _mm256_cvtps_pd(_mm256_castps256_ps128(some));
        __m256d high = _mm256_cvtps_pd(_mm256_extractf128_ps(some, 1));
        low_sum = _mm256_fmadd_pd(low, low, low_sum);
        high_sum = _mm256_fmadd_pd(high, high, high_sum);
    }
    __m256d sum = low_sum + high_sum;
    return sum[0] + sum[1] + sum[2] + sum[3];
}

KERNEL void adam(const adam_move *given) {
    adam_move move = *given; /* a copy, which the stores cannot alias */
    for (size_t i = 0; i < move.count; i += LANES) {
        size_t left = move.count - i;
        floats gradient = load(move.gradient + i, left) * move.gradient_scale;
        floats mean = load(move.mean + i, left), variance = load(move.variance + i, left);
        mean = _mm256_fmadd_ps(all(move.mean_gain), gradient - mean, mean);
        variance =
            _mm256_fmadd_ps(all(move.variance_gain), _mm256_fmsub_ps(gradient, gradient, variance), variance);
        floats change = move.rate * mean / (_mm256_sqrt_ps(variance) + move.epsilon);
        store(move.mean + i, left, mean);
        store(move.variance + i, left, variance);
        store(move.parameters + i, left, load(move.parameters + i, left) - change);
    }
}

const kernel_set *kernels_vectorised(void) {
    static const kernel_set set = {"avx2",       multiply,      tanh_forward,   tanh_backward,
                                   cell_forward, cell_backward, sum_of_squares, adam};
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &set : NULL;
}
#else
const kernel_set *kernels_vectorised(void) { return NULL; }
#endif

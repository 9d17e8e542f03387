#include "learning.h"

#include "learn/adam.h"

#include <float.h>

static random_stream chance = {1};

/* Of the exact size, with cmocka's guards on both sides, so that a stray write fails the test. */
static float *noise(size_t count) {
    float *values = test_malloc(count * sizeof *values);
    fill_normal(&chance, 1, values, count);
    return values;
}

/* As the three products of a layer have them: a bias row, a transposed left that adds in place, and neither.
 */
enum { WITH_BIAS, TRANSPOSED_IN_PLACE, BARE };

static void check_product(int rows, int columns, int depth, int form) {
    float *left = noise(rows * depth), *right = noise(depth * columns), *bias = noise(columns);
    float *out = noise(rows * columns), *expected = noise(rows * columns);
    matrix_product product = {rows, columns, depth, left, depth, 1, right, form == BARE ? NULL : bias,
                              0,    out};
    if (form == TRANSPOSED_IN_PLACE)
        product = (matrix_product){rows, columns, depth, left, 1, rows, right, out, columns, out};
    for (int at = 0; at < rows * columns; at++) {
        int row = at / columns, column = at % columns;
        double sum = form == BARE ? 0 : form == WITH_BIAS ? bias[column] : out[at];
        for (int term = 0; term < depth; term++)
            sum += left[form == TRANSPOSED_IN_PLACE ? term * rows + row : row * depth + term] *
                   right[term * columns + column];
        expected[at] = (float)sum;
    }
    kernels_in_use()->multiply(&product);
    assert_all_near(out, expected, rows * columns, 2e-6 * depth);
    float *arrays[] = {left, right, bias, out, expected};
    for (int i = 0; i < COUNT_OF(arrays); i++) test_free(arrays[i]);
}

TEST(products_of_every_size_are_right) {
    static const int COLUMNS[] = {1, 7, 8, 9, 16, 27, 32, 61, 64, 125}, DEPTHS[] = {1, 5, 128, 261};
    for (int rows = 1; rows <= 13; rows++)
        for (int i = 0; i < COUNT_OF(COLUMNS); i++)
            for (int j = 0; j < COUNT_OF(DEPTHS); j++)
                for (int form = WITH_BIAS; form <= BARE; form++)
                    check_product(rows, COLUMNS[i], DEPTHS[j], form);
}

TEST(tanh_is_precise_at_every_scale) {
    enum { COUNT = 20001 };
    static float inputs[COUNT], outputs[COUNT];
    for (int i = 0; i < COUNT; i++)
        inputs[i] = outputs[i] = (i % 2 ? -1 : 1) * powf(10, 12.0F * i / COUNT - 9);
    kernels_in_use()->tanh_forward(outputs, COUNT);
    for (int i = 0; i < COUNT; i++) assert_near(outputs[i] / tanh((double)inputs[i]), 1, 1e-6);
}

TEST(tanh_saturates_at_infinity_and_lets_nan_through) {
    float values[] = {INFINITY, -INFINITY, FLT_MAX, 0, NAN, 1, 1, 1, -NAN};
    kernels_in_use()->tanh_forward(values, COUNT_OF(values));
    assert_all_near(values, (float[]){1, -1, 1, 0}, 4, 0);
    assert_true(isnan(values[4]) && isnan(values[8]));
}

TEST(nan_in_any_gate_reaches_the_state) {
    for (int gate = 0; gate < 3; gate++) {
        float gates[3] = {0}, from_state[3] = {0}, before = 0, after;
        gates[gate] = NAN;
        kernels_in_use()->gru_forward(&(gru_cell){1, 1, gates, from_state, &before}, &after);
        assert_true(isnan(after));
    }
}

/* Runs every kernel but the product, each on rows of its own, and returns all the memory in play. */
enum { CELL_ROWS = 3, BLOCKS = 23 };

static float *run_the_rest(const kernel_set *set, int units) {
    size_t block = (size_t)CELL_ROWS * units;
    chance = (random_stream){units};
    float *all = noise(BLOCKS * block);
    gru_cell cell = {CELL_ROWS, units, all, all + 3 * block, all + 6 * block};
    set->gru_forward(&cell, all + 7 * block);
    set->gru_backward(
        &cell, &(gru_cell_gradient){all + 8 * block, all + 9 * block, all + 10 * block, all + 13 * block});
    set->tanh_forward(all + 16 * block, block);
    set->tanh_backward(all + 16 * block, all + 17 * block, block);
    float *variance = all + 21 * block;
    for (size_t i = 0; i < block; i++) variance[i] = fabsf(variance[i]);
    set->adam(&(adam_move){block, all + 18 * block, all + 19 * block, all + 20 * block, variance, 0.5F, 0.1F,
                           0.01F, 0.2F, 0.03F});
    all[22 * block] = (float)(set->sum_of_squares(all + 19 * block, block) / (double)block);
    return all;
}

TEST(the_two_sets_agree_at_every_width) {
    if (!kernels_vectorised()) skip();
    for (int units = 1; units <= 33; units++) {
        float *plain = run_the_rest(kernels_plain(), units),
              *fast = run_the_rest(kernels_vectorised(), units);
        assert_all_near(fast, plain, BLOCKS * CELL_ROWS * units, 3e-6);
        test_free(plain);
        test_free(fast);
    }
}

TEST(adam_refuses_a_gradient_that_is_not_finite) {
    adam_state adam;
    assert_true(adam_init(&adam, 3));
    float parameters[] = {1, 2, 3};
    for (int i = 0; i < 2; i++) {
        float gradient[] = {1, 1, i ? NAN : INFINITY};
        assert_false(adam_step(&adam, &(adam_settings){0.1, 1e-8, 1}, parameters, gradient));
        assert_all_near(gradient, (float[3]){0}, 3, 0);
    }
    /* A first step moves each parameter by the rate, so the refused ones left no trace. */
    assert_true(adam_step(&adam, &(adam_settings){0.1, 1e-8, 0}, parameters, (float[]){5, -0.5F, 0}));
    assert_all_near(parameters, (float[]){0.9F, 2.1F, 3}, 3, 1e-6);
    adam_free(&adam);
}

TEST(adam_makes_no_denormals_but_its_caller_can) {
#ifndef __x86_64__
    skip();
#endif
    adam_state adam;
    assert_true(adam_init(&adam, 1));
    float parameter = 0, gradient = 1;
    for (int step = 0; step < 1000; step++) {
        assert_true(adam_step(&adam, &(adam_settings){0.1, 1e-8, 0}, &parameter, &gradient));
        assert_int_not_equal(fpclassify(adam.mean[0]), FP_SUBNORMAL);
    }
    adam_free(&adam);
    volatile float smallest = FLT_MIN;
    assert_true(smallest / 2 > 0);
}

TEST(the_fastest_set_is_the_default) {
    const kernel_set *chosen = kernels_in_use();
    kernels_choose(NULL);
    assert_ptr_equal(kernels_in_use(), kernels_vectorised() ? kernels_vectorised() : kernels_plain());
    kernels_choose(kernels_plain());
    assert_ptr_equal(kernels_in_use(), kernels_plain());
    kernels_choose(chosen);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_of_every_size_are_right),
                                       cmocka_unit_test(tanh_is_precise_at_every_scale),
                                       cmocka_unit_test(tanh_saturates_at_infinity_and_lets_nan_through),
                                       cmocka_unit_test(nan_in_any_gate_reaches_the_state),
                                       cmocka_unit_test(the_two_sets_agree_at_every_width),
                                       cmocka_unit_test(adam_refuses_a_gradient_that_is_not_finite),
                                       cmocka_unit_test(adam_makes_no_denormals_but_its_caller_can),
                                       cmocka_unit_test(the_fastest_set_is_the_default)};
    return run_under_each_kernel_set(tests, COUNT_OF(tests));
}

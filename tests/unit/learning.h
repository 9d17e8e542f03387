/* What the tests of src/learn share. */
#ifndef PART_TESTS_LEARNING_H
#define PART_TESTS_LEARNING_H

#include "check.h"

#include "base/number.h"
#include "base/random.h"
#include "learn/kernels.h"

static inline void fill_normal(random_stream *chance, double spread, float *values, size_t count) {
    for (size_t i = 0; i < count; i++) values[i] = (float)(spread * random_normal(chance));
}

static inline double weighted_sum(const float *values, const float *weights, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += (double)values[i] * weights[i];
    return sum;
}

static inline void assert_all_near(const float *actual, const float *expected, size_t count,
                                   double tolerance) {
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(actual[i] - expected[i]) <= tolerance))
            fail_msg("value %zu of %zu is %.9g, not %.9g", i, count, actual[i], expected[i]);
}

/* Compares every part of a gradient with a central difference of the loss, which reads `values`. */
static inline void assert_gradient(double (*loss)(void), float *values, const float *gradient, size_t count) {
    const float nudge = 0x1p-8F;
    double tolerance = 1e-3 * sqrt(weighted_sum(gradient, gradient, count) / (double)count);
    assert_true(tolerance > 0);
    for (size_t i = 0; i < count; i++) {
        float value = values[i];
        values[i] = value + nudge;
        double above = loss();
        values[i] = value - nudge;
        double slope = (above - loss()) / (2 * nudge);
        values[i] = value;
        if (!(fabs(gradient[i] - slope) <= tolerance + 1e-3 * fabs(slope)))
            fail_msg("part %zu of %zu is %.9g, but the slope is %.9g", i, count, gradient[i], slope);
    }
}

static inline int run_under_each_kernel_set(const struct CMUnitTest *tests, size_t count) {
    const kernel_set *sets[] = {kernels_plain(), kernels_vectorised()};
    int failures = 0;
    for (int i = 0; i < COUNT_OF(sets) && sets[i]; i++) {
        kernels_choose(sets[i]);
        print_message("With the %s kernels:\n", kernels_in_use()->name);
        failures += _cmocka_run_group_tests(sets[i]->name, tests, count, NULL, NULL);
    }
    return failures;
}

#endif

#include "learning.h"

#include "learn/mlp.h"

#include <string.h>

enum { ROWS = 13, ROOM = 1024 };

static const mlp_shape SHAPES[] = {{3, {7, 19, 9, 3}}, {2, {8, 16, 1}}, {1, {3, 5}}};

static const mlp_shape *shape;
static mlp_tape *tape;
static float parameters[ROOM], inputs[ROOM], loss_weights[ROOM];

static size_t output_count(void) { return shape->widths[shape->layer_count]; }

static void prepare(const mlp_shape *wanted) {
    random_stream chance = {1};
    shape = wanted;
    tape = mlp_tape_create(shape, ROWS + 2);
    assert_non_null(tape);
    fill_normal(&chance, 0.4, parameters, ROOM);
    fill_normal(&chance, 1, inputs, ROOM);
    fill_normal(&chance, 1, loss_weights, ROOM);
}

static double loss(void) {
    return weighted_sum(mlp_forward(tape, parameters, inputs, ROWS), loss_weights, ROWS * output_count());
}

TEST(a_small_network_gives_the_worked_answer) {
    const float weights[] = {1, 2, 3, -4, 0.5F, 0.25F, 2, -1, 10};
    float output;
    mlp_infer(&(mlp_shape){2, {2, 2, 1}}, weights, (float[]){0.5F, -0.25F}, &output);
    assert_near(output, 2 * tanh(0.5 - 0.75 + 0.5) - tanh(1 + 1 + 0.25) + 10, 2e-6);
}

TEST(gradients_agree_with_finite_differences) {
    for (int i = 0; i < COUNT_OF(SHAPES); i++) {
        float gradient[ROOM] = {0}, input_gradient[ROOM];
        prepare(&SHAPES[i]);
        memcpy(input_gradient, inputs, sizeof inputs);
        loss();
        mlp_backward(tape, parameters, loss_weights, gradient, input_gradient);
        assert_gradient(loss, parameters, gradient, mlp_parameter_count(shape));
        assert_gradient(loss, inputs, input_gradient, ROWS * shape->widths[0]);
        mlp_tape_destroy(tape);
    }
}

TEST(a_second_backward_pass_adds_to_the_gradient) {
    float gradient[ROOM] = {0}, doubled[ROOM];
    prepare(&SHAPES[0]);
    loss();
    mlp_backward(tape, parameters, loss_weights, gradient, NULL);
    for (int i = 0; i < ROOM; i++) doubled[i] = 2 * gradient[i];
    mlp_backward(tape, parameters, loss_weights, gradient, NULL);
    assert_all_near(gradient, doubled, ROOM, 1e-5);
    mlp_tape_destroy(tape);
}

/* PPO relies on this: it acts row by row, and later works out the actions' probabilities in batches. */
TEST(one_row_gives_exactly_what_it_gives_in_a_batch) {
    for (int i = 0; i < COUNT_OF(SHAPES); i++) {
        prepare(&SHAPES[i]);
        const float *batch = mlp_forward(tape, parameters, inputs, ROWS);
        for (int row = 0; row < ROWS; row++) {
            float outputs[MLP_MAX_WIDTH];
            mlp_infer(shape, parameters, inputs + row * shape->widths[0], outputs);
            assert_all_near(outputs, batch + row * output_count(), output_count(), 0);
        }
        mlp_tape_destroy(tape);
    }
}

TEST(first_weights_are_orthogonal_with_the_right_gain) {
    struct {
        float hidden[3][5], hidden_biases[5], last[5][2], last_biases[2];
    } first;
    mlp_randomize(&(mlp_shape){2, {3, 5, 2}}, 0.1, &(random_stream){1}, parameters);
    memcpy(&first, parameters, sizeof first);
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            assert_near(weighted_sum(first.hidden[a], first.hidden[b], 5), a == b ? 2 : 0, 1e-5);
    for (int a = 0; a < 2; a++)
        for (int b = 0; b < 2; b++) {
            double sum = 0;
            for (int i = 0; i < 5; i++) sum += first.last[i][a] * first.last[i][b];
            assert_near(sum, a == b ? 0.01 : 0, 1e-7);
        }
    assert_all_near(first.hidden_biases, (float[5]){0}, 5, 0);
    assert_all_near(first.last_biases, (float[2]){0}, 2, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_small_network_gives_the_worked_answer),
                                       cmocka_unit_test(gradients_agree_with_finite_differences),
                                       cmocka_unit_test(a_second_backward_pass_adds_to_the_gradient),
                                       cmocka_unit_test(one_row_gives_exactly_what_it_gives_in_a_batch),
                                       cmocka_unit_test(first_weights_are_orthogonal_with_the_right_gain)};
    return run_under_each_kernel_set(tests, COUNT_OF(tests));
}

#include "learning.h"

#include "formats/json.h"
#include "learn/adam.h"
#include "learn/gru.h"

enum { STEPS = 6, ROOM = 4096 };

static gru_shape shape;
static gru_tape *tape;
static size_t state_count;
static float parameters[ROOM], inputs[ROOM], targets[ROOM];

static void prepare(gru_shape wanted, int rows) {
    random_stream chance = {1};
    shape = wanted;
    state_count = (size_t)STEPS * rows * shape.units;
    tape = gru_tape_create(&shape, STEPS, rows);
    assert_non_null(tape);
    gru_randomize(&shape, &chance, parameters);
    fill_normal(&chance, 1, inputs, ROOM);
    fill_normal(&chance, 0.5, targets, ROOM);
}

static double mean_squared_error(void) {
    const float *states = gru_forward(tape, parameters, inputs);
    double sum = 0;
    for (size_t i = 0; i < state_count; i++) sum += square((double)states[i] - targets[i]);
    return sum / (double)state_count;
}

static void backpropagate(float *gradient) {
    float by_states[ROOM];
    const float *states = gru_forward(tape, parameters, inputs);
    for (size_t i = 0; i < state_count; i++) by_states[i] = 2 * (states[i] - targets[i]) / (float)state_count;
    gru_backward(tape, parameters, by_states, gradient);
}

TEST(gradients_agree_with_finite_differences) {
    static const gru_shape SHAPES[] = {{5, 11}, {2, 8}, {1, 1}};
    for (int i = 0; i < COUNT_OF(SHAPES); i++) {
        float gradient[ROOM] = {0};
        prepare(SHAPES[i], 7);
        backpropagate(gradient);
        assert_gradient(mean_squared_error, parameters, gradient, gru_parameter_count(&shape));
        gru_tape_destroy(tape);
    }
}

TEST(stepping_gives_exactly_the_states_of_a_whole_sequence) {
    for (int rows = 1; rows <= 13; rows++) {
        float states[ROOM] = {0};
        prepare((gru_shape){5, 27}, rows);
        const float *expected = gru_forward(tape, parameters, inputs);
        for (int step = 0; step < STEPS; step++) {
            gru_step(&shape, parameters, inputs + step * rows * shape.inputs, rows, states);
            assert_all_near(states, expected + step * rows * shape.units, rows * shape.units, 0);
        }
        gru_tape_destroy(tape);
    }
}

TEST(a_nan_input_spoils_its_own_row_alone) {
    enum { UNITS = 11 };
    float states[2 * UNITS] = {0};
    prepare((gru_shape){5, UNITS}, 2);
    inputs[4] = NAN;
    gru_step(&shape, parameters, inputs, 2, states);
    for (int i = 0; i < 2 * UNITS; i++) assert_true(i < UNITS ? isnan(states[i]) : isfinite(states[i]));
    gru_tape_destroy(tape);
}

static void read_floats(const json_t *fixture, const char *key, float *values, size_t count) {
    const json_t *list = json_object_get(fixture, key);
    assert_int_equal(json_array_size(list), count);
    for (size_t i = 0; i < count; i++) values[i] = (float)json_number_value(json_array_get(list, i));
}

/* PyTorch keeps its weights as [outputs][inputs]. */
static void read_parameters(const json_t *fixture, const char *key, float *ours) {
    float all[ROOM] = {0};
    const float *theirs = all;
    int outputs = 3 * shape.units, widths[] = {shape.inputs, 1, shape.units, 1};
    read_floats(fixture, key, all, gru_parameter_count(&shape));
    for (int tensor = 0; tensor < COUNT_OF(widths); tensor++) {
        for (int input = 0; input < widths[tensor]; input++)
            for (int output = 0; output < outputs; output++)
                *ours++ = theirs[output * widths[tensor] + input];
        theirs += outputs * widths[tensor];
    }
}

static json_t *prepare_as_pytorch(void) {
    enum { ROWS = 2 };
    json_t *fixture = json_load_file(FIXTURES "/torch_gru.json", 0, NULL);
    assert_non_null(fixture);
    prepare((gru_shape){3, 9}, ROWS);
    read_parameters(fixture, "parameters", parameters);
    read_floats(fixture, "inputs", inputs, STEPS * ROWS * shape.inputs);
    read_floats(fixture, "targets", targets, state_count);
    return fixture;
}

TEST(states_and_gradients_are_those_of_pytorch) {
    float expected[ROOM] = {0}, gradient[ROOM] = {0};
    json_t *fixture = prepare_as_pytorch();
    read_floats(fixture, "states", expected, state_count);
    assert_all_near(gru_forward(tape, parameters, inputs), expected, state_count, 5e-7);
    read_parameters(fixture, "gradient", expected);
    backpropagate(gradient);
    assert_all_near(gradient, expected, gru_parameter_count(&shape), 5e-8);
    gru_tape_destroy(tape);
    json_decref(fixture);
}

TEST(five_clipped_steps_of_adam_end_where_those_of_pytorch_do) {
    float expected[ROOM] = {0}, gradient[ROOM] = {0};
    json_t *fixture = prepare_as_pytorch();
    adam_settings settings = {json_reading_at(fixture, "rate"), json_reading_at(fixture, "epsilon"),
                              json_reading_at(fixture, "max_norm")};
    adam_state adam;
    assert_true(adam_init(&adam, gru_parameter_count(&shape)));
    for (int step = 0; step < 5; step++) {
        backpropagate(gradient);
        assert_true(adam_step(&adam, &settings, parameters, gradient));
    }
    read_parameters(fixture, "trained", expected);
    assert_all_near(parameters, expected, adam.count, 2e-5);
    adam_free(&adam);
    gru_tape_destroy(tape);
    json_decref(fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_agree_with_finite_differences),
        cmocka_unit_test(stepping_gives_exactly_the_states_of_a_whole_sequence),
        cmocka_unit_test(a_nan_input_spoils_its_own_row_alone),
        cmocka_unit_test(states_and_gradients_are_those_of_pytorch),
        cmocka_unit_test(five_clipped_steps_of_adam_end_where_those_of_pytorch_do)};
    return run_under_each_kernel_set(tests, COUNT_OF(tests));
}

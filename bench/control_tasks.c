#include "control_tasks.h"

#include "base/number.h"

#include <string.h>

/* The state is the angle from upright and its rate. */
static void pendulum_observe(const double *state, float *observation) {
    observation[0] = (float)cos(state[0]);
    observation[1] = (float)sin(state[0]);
    observation[2] = (float)state[1];
}

/* A rod of 1 kg and 1 m, hinged at one end, under a gravity of 10 m/s². */
static task_outcome pendulum_step(double *state, double action) {
    const double step_s = 0.05, inertia_kg_m2 = 1.0 / 3;
    double motor_nm = clamp(action, -2, 2), gravity_nm = 10 * 0.5 * sin(state[0]);
    double cost = square(remainder(state[0], 2 * M_PI)) + 0.1 * square(state[1]) + 0.001 * square(motor_nm);
    state[1] = clamp(state[1] + step_s * (motor_nm + gravity_nm) / inertia_kg_m2, -8, 8);
    state[0] += step_s * state[1];
    return (task_outcome){-cost, false};
}

enum { CART_POSITION, CART_SPEED, POLE_ANGLE, POLE_RATE };

static void cart_observe(const double *state, float *observation) {
    for (int i = CART_POSITION; i <= POLE_RATE; i++) observation[i] = (float)state[i];
}

/* The cart is pushed with 10 N, in the direction of the action's sign. */
static task_outcome cart_step(double *state, double action) {
    const double step_s = 0.02, pole_share = 0.1 / 1.1, total_kg = 1.1, half_pole_m = 0.5;
    double sine = sin(state[POLE_ANGLE]), cosine = cos(state[POLE_ANGLE]), lever_m = pole_share * half_pole_m;
    double drive = (action > 0 ? 10 : -10) / total_kg + lever_m * square(state[POLE_RATE]) * sine;
    double tipping = (9.8 * sine - drive * cosine) / (4 * half_pole_m / 3 - lever_m * square(cosine));
    state[CART_POSITION] += step_s * state[CART_SPEED];
    state[CART_SPEED] += step_s * (drive - lever_m * tipping * cosine);
    state[POLE_ANGLE] += step_s * state[POLE_RATE];
    state[POLE_RATE] += step_s * tipping;
    return (task_outcome){1, fabs(state[CART_POSITION]) > 2.4 || fabs(state[POLE_ANGLE]) > 12 * M_PI / 180};
}

const control_task *task_find(const char *name) {
    static const control_task TASKS[] = {
        {"Pendulum-v1", 3, 200, {M_PI, 1}, pendulum_observe, pendulum_step},
        {"CartPole-v1", 4, 500, {0.05, 0.05, 0.05, 0.05}, cart_observe, cart_step},
    };
    for (int i = 0; i < COUNT_OF(TASKS); i++)
        if (strcmp(TASKS[i].name, name) == 0) return &TASKS[i];
    return NULL;
}

void task_start(const control_task *task, random_stream *chance, double *state) {
    for (int i = 0; i < TASK_MAX_VALUES; i++)
        state[i] = task->start_range[i] * (2 * random_uniform(chance) - 1);
}

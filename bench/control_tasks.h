/* Gymnasium's Pendulum-v1 and CartPole-v1, written from their equations. */
#ifndef PART_BENCH_CONTROL_TASKS_H
#define PART_BENCH_CONTROL_TASKS_H

#include "base/random.h"

#include <stdbool.h>

enum { TASK_MAX_VALUES = 4 };

typedef struct {
    double reward;
    bool finished;
} task_outcome;

/* Each has one action. */
typedef struct {
    const char *name;
    int observations, max_steps;
    double start_range[TASK_MAX_VALUES]; /* each part of the state starts within this of zero */
    void (*observe)(const double *state, float *observation);
    task_outcome (*step)(double *state, double action);
} control_task;

/* NULL if there is none of that name. */
const control_task *task_find(const char *name);
void task_start(const control_task *task, random_stream *chance, double *state);

#endif

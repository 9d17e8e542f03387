/* The C side of learn.py. It reads a request as JSON and prints the reply: with "moves", what the task does
 * from each state under each action; otherwise a policy trained by PPO, and the processor time that took. */
#include "learn/ppo.h"
#include "base/clock.h"
#include "control_tasks.h"
#include "learn/kernels.h"

#include <jansson.h>
#include <stdio.h>

enum { MAX_COPIES = 16 };

typedef struct {
    int seed, width, updates, copies, steps_per_copy;
    int anneal, plain; /* jansson's booleans */
    ppo_settings ppo;
} recipe;

typedef struct {
    double state[TASK_MAX_VALUES];
    int steps;
} episode;

static json_t *float_list(const float *values, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(list, json_real(values[i]));
    return list;
}

static json_t *replay(const control_task *task, const json_t *moves) {
    json_t *outcomes = json_array();
    for (size_t i = 0; i < json_array_size(moves); i++) {
        const json_t *move = json_array_get(moves, i);
        double state[TASK_MAX_VALUES];
        float observation[TASK_MAX_VALUES];
        for (int part = 0; part < TASK_MAX_VALUES; part++)
            state[part] = json_number_value(json_array_get(json_object_get(move, "state"), part));
        task_outcome outcome = task->step(state, json_number_value(json_object_get(move, "action")));
        task->observe(state, observation);
        json_array_append_new(outcomes, json_pack("[o, f, b]", float_list(observation, task->observations),
                                                  outcome.reward, outcome.finished));
    }
    return json_pack("{s:o, s:i}", "outcomes", outcomes, "max_steps", task->max_steps);
}

/* The last episode is cut off, and goes on after the update. */
static void collect(const control_task *task, const ppo_learner *learner, int steps, episode *now,
                    ppo_rollout *rollout, random_stream *chance) {
    float observation[TASK_MAX_VALUES], action;
    for (int step = 0; step < steps; step++) {
        if (now->steps == 0) task_start(task, chance, now->state);
        task->observe(now->state, observation);
        ppo_act(learner, rollout, chance, observation, &action);
        task_outcome outcome = task->step(now->state, action);
        ppo_reward(rollout, outcome.reward);
        if (++now->steps == task->max_steps || outcome.finished) now->steps = 0;
        if (now->steps > 0 && step + 1 < steps) continue;
        task->observe(now->state, observation);
        ppo_end_episode(&learner->shape, rollout, outcome.finished ? NULL : observation);
    }
}

/* Returns the number of steps learned from, or 0. */
static long run_updates(const control_task *task, const recipe *plan, ppo_learner *learner,
                        random_stream *chance, part_error *error) {
    episode episodes[MAX_COPIES] = {0};
    ppo_rollout rollout = {0};
    long steps = 0;
    bool ok = true;
    for (int update = 1; ok && update <= plan->updates; update++) {
        ppo_rollout_clear(&rollout);
        for (int copy = 0; copy < plan->copies; copy++)
            collect(task, learner, plan->steps_per_copy, &episodes[copy], &rollout, chance);
        ppo_settings settings = plan->ppo;
        double left = plan->anneal ? 1 - (double)update / plan->updates : 1;
        settings.adam.rate *= left;
        settings.clip *= left;
        ppo_report report;
        ok = ppo_update(learner, &settings, &rollout, 1, chance, &report, error);
        steps = ok ? steps + report.steps : 0;
    }
    ppo_rollout_free(&rollout);
    return steps;
}

static bool read_recipe(json_t *request, recipe *plan, part_error *error) {
    ppo_settings *ppo = &plan->ppo;
    json_error_t problem;
    if (json_unpack_ex(request, &problem, 0, "{si si si si si sb sb sF sF sF sF sF si si sF sF sF}", "seed",
                       &plan->seed, "width", &plan->width, "updates", &plan->updates, "copies", &plan->copies,
                       "steps_per_copy", &plan->steps_per_copy, "anneal", &plan->anneal, "plain",
                       &plan->plain, "discount", &ppo->discount, "gae_lambda", &ppo->gae_lambda, "clip",
                       &ppo->clip, "value_weight", &ppo->value_weight, "entropy_weight", &ppo->entropy_weight,
                       "epochs", &ppo->epochs, "batch_size", &ppo->batch_size, "rate", &ppo->adam.rate,
                       "epsilon", &ppo->adam.epsilon, "max_norm", &ppo->adam.max_norm) != 0)
        return FAIL(error, ERROR_INVALID, "%s", problem.text);
    if (plan->copies < 1 || plan->copies > MAX_COPIES || plan->width < 1 || plan->width > MLP_MAX_WIDTH)
        return FAIL(error, ERROR_INVALID, "there can be 1 to %d copies, and a width of 1 to %d", MAX_COPIES,
                    MLP_MAX_WIDTH);
    if (plan->updates < 1 || plan->steps_per_copy < 1)
        return FAIL(error, ERROR_INVALID, "there are no steps");
    return true;
}

static json_t *train(const control_task *task, json_t *request, part_error *error) {
    recipe plan;
    if (!read_recipe(request, &plan, error)) return NULL;
    if (plan.plain) kernels_choose(kernels_plain());
    double start_s = clock_read_s(CLOCK_PROCESS_CPUTIME_ID);
    random_stream chance = random_open(plan.seed, 0);
    ppo_learner learner;
    if (!ppo_learner_init(&learner, &(ppo_shape){task->observations, 1, plan.width}, 1, &chance)) {
        error_set(error, ERROR_SYSTEM, "out of memory");
        return NULL;
    }
    long steps = run_updates(task, &plan, &learner, &chance, error);
    double cpu_s = clock_read_s(CLOCK_PROCESS_CPUTIME_ID) - start_s;
    json_t *reply = NULL;
    if (steps > 0)
        reply = json_pack("{s:f, s:I, s:i, s:o}", "cpu_s", cpu_s, "steps", (json_int_t)steps,
                          "parameter_count", (int)learner.adam.count, "actor",
                          float_list(learner.parameters, ppo_spread_offset(&learner.shape)));
    ppo_learner_free(&learner);
    return reply;
}

int main(void) {
    json_t *request = json_loadf(stdin, 0, NULL);
    const char *name = json_string_value(json_object_get(request, "task"));
    const control_task *task = name ? task_find(name) : NULL;
    const json_t *moves = json_object_get(request, "moves");
    part_error error = {.message = "the input is not JSON that names a known task"};
    json_t *reply = !task ? NULL : moves ? replay(task, moves) : train(task, request, &error);
    json_decref(request);
    if (!reply) {
        fprintf(stderr, "bench-ppo: %s\n", error.message);
        return 1;
    }
    json_dumpf(reply, stdout, 0);
    json_decref(reply);
    return 0;
}

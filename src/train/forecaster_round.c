/* Trains the forecaster by backpropagation through time: mean squared error for the next vector and the mean
 * costs, and the pinball loss for the upper quantiles. */
#include "base/parallel.h"
#include "train/examples.h"
#include "train/round.h"

#include <stdlib.h>
#include <string.h>

enum { RUNS = 96, BATCHES = 80, SHARDS = 2, ROWS = 24, STEPS = FORECASTER_WINDOW, CELLS = STEPS * ROWS };
enum { HEAD_INPUTS = FORECASTER_UNITS + FORECASTER_INPUTS };
static const double LEARNING_RATE = 6e-3, FROM_START_SHARE = 0.04;
/* A quantile's loss is small beside a squared error, and the card's own readings matter least. */
static const float OUTPUT_WEIGHTS[FORECASTER_OUTPUTS] = {0.5F, 0.5F, 0.5F, 0.4F, 1.5F, 0.5F, 4, 3};

/* A part of each batch. Its size is fixed, so the sums come out the same on any number of threads. */
typedef struct {
    gru_tape *gru;
    mlp_tape *head;
    float *gradient;
    random_stream chance;
    double loss;
    const forecast_example *first[ROWS];
    float inputs[CELLS][FORECASTER_INPUTS], head_inputs[CELLS][HEAD_INPUTS];
    float output_gradient[CELLS][FORECASTER_OUTPUTS], head_gradient[CELLS][HEAD_INPUTS];
    float state_gradient[CELLS][FORECASTER_UNITS];
} batch_shard;

typedef struct {
    const train_round *round;
    example_run runs[RUNS];
    part_error errors[RUNS];
    batch_shard shards[SHARDS];
} forecaster_work;

static void draw_run(void *context, int index) {
    forecaster_work *work = context;
    random_stream chance = random_open(work->round->seed, (uint64_t)index);
    examples_draw(&work->runs[index], work->round->corpus, &chance, &work->errors[index]);
}

static void choose_windows(const forecaster_work *work, batch_shard *shard) {
    for (int row = 0; row < ROWS; row++) {
        const example_run *run = &work->runs[random_below(&shard->chance, RUNS)];
        bool from_start = random_happens(&shard->chance, FROM_START_SHARE);
        shard->first[row] =
            run->frames + (from_start ? 0 : random_below(&shard->chance, (uint64_t)run->count - STEPS));
    }
    for (int cell = 0; cell < CELLS; cell++)
        memcpy(shard->inputs[cell], shard->first[cell % ROWS][cell / ROWS].inputs, sizeof *shard->inputs);
}

static float judge_outputs(const float *outputs, const forecast_example *example, float *gradient) {
    const float *targets = example->targets;
    float loss = 0;
    for (int i = 0; i < FORECASTER_OUTPUTS; i++) {
        float miss = isnan(targets[i]) ? 0 : outputs[i] - targets[i];
        float slope = i < OUTPUT_UPPER ? miss : (float)(miss > 0) - (float)UPPER_QUANTILE;
        float weight = example->weight * OUTPUT_WEIGHTS[i];
        loss += weight * slope * miss;
        gradient[i] = weight * (i < OUTPUT_UPPER ? 2 * slope : slope) / (SHARDS * CELLS);
    }
    return loss;
}

static void run_shard(void *context, int index) {
    forecaster_work *work = context;
    batch_shard *shard = &work->shards[index];
    const float *parameters = work->round->weights->parameters[NETWORK_FORECASTER];
    size_t head_at = gru_parameter_count(&FORECASTER_GRU);
    choose_windows(work, shard);
    const float *states = gru_forward(shard->gru, parameters, (float *)shard->inputs);
    for (int cell = 0; cell < CELLS; cell++) {
        memcpy(shard->head_inputs[cell], states + cell * FORECASTER_UNITS, sizeof *shard->state_gradient);
        memcpy(shard->head_inputs[cell] + FORECASTER_UNITS, shard->inputs[cell], sizeof *shard->inputs);
    }
    const float *outputs = mlp_forward(shard->head, parameters + head_at, (float *)shard->head_inputs, CELLS);
    for (int cell = 0; cell < CELLS; cell++)
        shard->loss += judge_outputs(outputs + cell * FORECASTER_OUTPUTS,
                                     &shard->first[cell % ROWS][cell / ROWS], shard->output_gradient[cell]);
    mlp_backward(shard->head, parameters + head_at, (float *)shard->output_gradient,
                 shard->gradient + head_at, (float *)shard->head_gradient);
    for (int cell = 0; cell < CELLS; cell++)
        memcpy(shard->state_gradient[cell], shard->head_gradient[cell], sizeof *shard->state_gradient);
    gru_backward(shard->gru, parameters, (float *)shard->state_gradient, shard->gradient);
}

static bool learn(forecaster_work *work, double *loss, part_error *error) {
    const train_round *round = work->round;
    adam_settings settings = {round->pace * LEARNING_RATE, 1e-8, 1};
    float *gradient = work->shards[0].gradient;
    for (int batch = 0; batch < BATCHES; batch++) {
        parallel_for(SHARDS, round->thread_count, run_shard, work);
        for (batch_shard *shard = work->shards + 1; shard < work->shards + SHARDS; shard++) {
            for (size_t i = 0; i < round->adam->count; i++) gradient[i] += shard->gradient[i];
            memset(shard->gradient, 0, round->adam->count * sizeof *gradient);
        }
        if (!adam_step(round->adam, &settings, round->weights->parameters[NETWORK_FORECASTER], gradient))
            return FAIL(error, ERROR_INVALID, "the forecaster's training diverged");
    }
    *loss = 0;
    for (int i = 0; i < SHARDS; i++) *loss += work->shards[i].loss / (BATCHES * SHARDS * CELLS);
    return true;
}

bool forecaster_train(const train_round *round, double *loss, part_error *error) {
    forecaster_work *work = calloc(1, sizeof *work);
    if (!work) return FAIL_MEMORY(error);
    work->round = round;
    bool ready = true;
    for (int i = 0; i < SHARDS; i++) {
        batch_shard *shard = &work->shards[i];
        shard->gru = gru_tape_create(&FORECASTER_GRU, STEPS, ROWS);
        shard->head = mlp_tape_create(&FORECASTER_HEAD, CELLS);
        shard->gradient = calloc(round->adam->count, sizeof *shard->gradient);
        shard->chance = random_open(round->seed, RUNS + (uint64_t)i);
        ready = ready && ((shard->gru && shard->head && shard->gradient) || FAIL_MEMORY(error));
    }
    if (ready) parallel_for(RUNS, round->thread_count, draw_run, work);
    bool trained = ready && error_none_of(work->errors, RUNS, error) && learn(work, loss, error);
    for (int i = 0; i < SHARDS; i++) {
        gru_tape_destroy(work->shards[i].gru);
        mlp_tape_destroy(work->shards[i].head);
        free(work->shards[i].gradient);
    }
    free(work);
    return trained;
}

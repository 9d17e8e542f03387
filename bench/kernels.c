/* The processor time that the networks take under each set of kernels, as a table. */
#include "learn/kernels.h"
#include "base/clock.h"
#include "base/number.h"
#include "learn/adam.h"
#include "learn/gru.h"
#include "learn/mlp.h"

#include <stdio.h>
#include <string.h>

enum { STEPS = 128, ROWS = 32, SAMPLES = STEPS * ROWS, WIDEST = 44, PARAMETERS = 8192, ROUNDS = 9 };

static const gru_shape GRU = {12, 32};
static const mlp_shape MLP = {2, {WIDEST, 32, 8}};

static _Alignas(64) float parameters[PARAMETERS], gradient[PARAMETERS];
static _Alignas(64) float noise[SAMPLES * WIDEST], results[SAMPLES * WIDEST];
static gru_tape *sequences;
static mlp_tape *samples;
static adam_state adam;

static void step_gru(void) { gru_step(&GRU, parameters, noise, 2, results); }
static void infer_mlp(void) { mlp_infer(&MLP, parameters, noise, results); }

static void train_gru(void) {
    gru_forward(sequences, parameters, noise);
    gru_backward(sequences, parameters, noise, gradient);
}

static void train_mlp(void) {
    mlp_forward(samples, parameters, noise, SAMPLES);
    mlp_backward(samples, parameters, noise, gradient, results);
}

static void step_adam(void) {
    memcpy(gradient, noise, sizeof gradient);
    adam_step(&adam, &(adam_settings){1e-3, 1e-8, 1}, results, gradient);
}

static const struct {
    const char *what;
    void (*run)(void);
    int calls;
} JOBS[] = {
    {"GRU 12-32, one step of 2 rows", step_gru, 2000},
    {"MLP 44-32-8, one row", infer_mlp, 5000},
    {"GRU, 128 steps of 32 rows, and gradient", train_gru, 2},
    {"MLP, 4096 rows, and gradient", train_mlp, 2},
    {"Adam, 8192 parameters", step_adam, 200},
};

static double median_us(const kernel_set *set, void (*run)(void), int calls) {
    double call_us[ROUNDS];
    kernels_choose(set);
    for (int round = 0; round < ROUNDS; round++) {
        double start_s = clock_read_s(CLOCK_THREAD_CPUTIME_ID);
        for (int call = 0; call < calls; call++) run();
        call_us[round] = 1e6 * (clock_read_s(CLOCK_THREAD_CPUTIME_ID) - start_s) / calls;
    }
    return quantile(call_us, ROUNDS, 0.5);
}

static void print_table(void) {
    printf("%-42s%12s%16s\n", "Kernels, median of 9 rounds", "plain, us", "vectorised, us");
    for (int i = 0; i < COUNT_OF(JOBS); i++) {
        double plain_us = median_us(kernels_plain(), JOBS[i].run, JOBS[i].calls);
        printf("  %-40s%12.2f", JOBS[i].what, plain_us);
        if (kernels_vectorised()) {
            double vectorised_us = median_us(kernels_vectorised(), JOBS[i].run, JOBS[i].calls);
            printf("%16.2f%7.1f times as fast\n", vectorised_us, plain_us / vectorised_us);
        } else {
            printf("%16s\n", "no AVX2");
        }
    }
}

int main(void) {
    random_stream chance = {1};
    for (int i = 0; i < COUNT_OF(noise); i++) noise[i] = (float)random_normal(&chance);
    for (int i = 0; i < PARAMETERS; i++) parameters[i] = (float)(0.1 * random_normal(&chance));
    sequences = gru_tape_create(&GRU, STEPS, ROWS);
    samples = mlp_tape_create(&MLP, SAMPLES);
    bool ok = sequences && samples && adam_init(&adam, PARAMETERS);
    if (ok)
        print_table();
    else
        fputs("bench-kernels: out of memory\n", stderr);
    gru_tape_destroy(sequences);
    mlp_tape_destroy(samples);
    adam_free(&adam);
    return ok ? 0 : 1;
}

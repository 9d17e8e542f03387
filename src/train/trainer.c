#include "train/trainer.h"

#include "govern/weights_file.h"
#include "learn/kernels.h"
#include "train/round.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static const struct {
    int rounds;
    double cost; /* of a round, against the others' */
    const char *figure_name;
    bool (*train)(const train_round *round, double *figure, part_error *error);
} STAGES[NETWORK_COUNT] = {
    [NETWORK_FORECASTER] = {900, 1, "loss", forecaster_train},
    [NETWORK_MARGIN] = {800, 1.6, "late", margin_train},
    [NETWORK_PAPER] = {120, 0.7, "reward", paper_train},
};
static const double FINE_TUNING_LENGTH = 0.1, FINE_TUNING_PACE = 0.25, LAST_PACE = 0.02;
static const double HEAD_GAIN = 0.1, FIRST_SPREAD = 0.3;

train_plan train_plan_make(uint64_t seed, double effort, bool fine_tuning, const bool chosen[NETWORK_COUNT]) {
    train_plan plan = {.seed = seed, .fine_tuning = fine_tuning};
    for (network_kind network = 0; network < NETWORK_COUNT; network++) {
        double rounds = effort * (fine_tuning ? FINE_TUNING_LENGTH : 1) * STAGES[network].rounds;
        plan.rounds[network] = chosen[network] ? (int)fmax(1, round(rounds)) : 0;
    }
    return plan;
}

static bool randomize(learned_weights *weights, network_kind network, uint64_t seed, part_error *error) {
    random_stream chance = random_open(seed, network);
    float *parameters = weights->parameters[network];
    if (network == NETWORK_FORECASTER) {
        gru_randomize(&FORECASTER_GRU, &chance, parameters);
        mlp_randomize(&FORECASTER_HEAD, HEAD_GAIN, &chance,
                      parameters + gru_parameter_count(&FORECASTER_GRU));
        return true;
    }
    ppo_learner learner;
    if (!ppo_learner_init(&learner, network_policy_shape(network), FIRST_SPREAD, &chance))
        return FAIL_MEMORY(error);
    memcpy(parameters, learner.parameters, network_parameter_count(network) * sizeof *parameters);
    ppo_learner_free(&learner);
    return true;
}

bool trainer_go_to(trainer *state, network_kind network, int round, part_error *error) {
    for (; network < NETWORK_COUNT && round >= state->plan.rounds[network]; network++) round = 0;
    state->network = network;
    state->round = round;
    adam_free(&state->adam);
    return network == NETWORK_COUNT || adam_init(&state->adam, network_parameter_count(network)) ||
           FAIL_MEMORY(error);
}

bool trainer_begin(trainer *state, const train_plan *plan, const train_corpus *corpus,
                   const learned_weights *start, part_error *error) {
    *state = (trainer){.plan = *plan, .corpus = corpus, .weights = weights_copy(start)};
    if (!state->weights) return FAIL_MEMORY(error);
    bool all_new = true;
    for (network_kind network = 0; network < NETWORK_COUNT; network++) {
        bool is_new = plan->rounds[network] > 0 && !plan->fine_tuning;
        if (is_new && !randomize(state->weights, network, plan->seed, error)) return false;
        if (is_new) continue;
        all_new = false;
        state->start_digest =
            (uint32_t)crc32_z(state->start_digest, (const Bytef *)start->parameters[network],
                              network_parameter_count(network) * sizeof(float));
    }
    if (all_new) state->weights->trained_on[0] = '\0';
    for (size_t i = 0; i < corpus->renders.count; i++)
        weights_note_load(state->weights, corpus->renders.items[i].name);
    for (size_t i = 0; i < corpus->own.count; i++)
        weights_note_load(state->weights, corpus->own.items[i].name);
    return trainer_go_to(state, 0, 0, error);
}

void trainer_free(trainer *state) {
    free(state->weights);
    adam_free(&state->adam);
    *state = (trainer){0};
}

bool trainer_step(trainer *state, int thread_count, train_progress *progress, part_error *error) {
    network_kind network = state->network;
    int rounds = state->plan.rounds[network];
    double pace = LAST_PACE + (1 - LAST_PACE) * (1 - (double)state->round / rounds);
    /* Fine-tuning must not replay the episodes that the starting weights learned from. */
    uint64_t index =
        (uint64_t)(1 + network + NETWORK_COUNT * state->plan.fine_tuning) << 32 | (uint64_t)state->round;
    train_round round = {state->corpus,
                         state->weights,
                         &state->adam,
                         random_open(state->plan.seed, index).state,
                         state->plan.fine_tuning ? FINE_TUNING_PACE * pace : pace,
                         thread_count};
    *progress = (train_progress){network, state->round + 1, rounds, STAGES[network].figure_name, 0};
    return STAGES[network].train(&round, &progress->figure, error) &&
           (++state->round < rounds || trainer_go_to(state, network, rounds, error));
}

double trainer_fraction_done(const trainer *state) {
    double done = 0, whole = 0;
    for (network_kind network = 0; network < NETWORK_COUNT; network++) {
        int rounds = state->plan.rounds[network];
        whole += STAGES[network].cost * rounds;
        done += STAGES[network].cost * (network < state->network    ? rounds
                                        : network == state->network ? state->round
                                                                    : 0);
    }
    return done / whole;
}

json_t *trainer_recipe(const trainer *state) {
    json_t *rounds = json_object();
    for (network_kind network = 0; network < NETWORK_COUNT; network++)
        json_object_set_new(rounds, network_name(network), json_integer(state->plan.rounds[network]));
    return json_pack("{s:I, s:o, s:b, s:I, s:I, s:s}", "seed", (json_int_t)state->plan.seed, "rounds", rounds,
                     "fine_tuning", state->plan.fine_tuning, "loads_digest",
                     (json_int_t)corpus_digest(state->corpus), "start_digest",
                     (json_int_t)state->start_digest, "kernels", kernels_in_use()->name);
}

#include "train/examples.h"

#include <stdlib.h>

static const float USUAL_SIZE = 2, JUMP_WEIGHT = 3;
static const double BARE_SHARE = 0.55, MISSING_SENSOR_SHARE = 0.1;

typedef struct {
    train_episode episode;
    int card, count;
    double log_cost[EPISODE_MAX_FRAMES], cost[EPISODE_MAX_FRAMES];
    card_vector vectors[EPISODE_MAX_FRAMES];
} recording;

static void record_frame(void *context, const sim_frame *frame) {
    recording *record = context;
    const frame_sample *sample = controller_last_sample(frame->control);
    if (record->card >= sample->card_count) return;
    record->log_cost[record->count] = sample->log_cost;
    record->vectors[record->count++] = sample->cards[record->card];
}

static bool record_run(recording *record, random_stream *chance, part_error *error) {
    experiment *setup = &record->episode.setup;
    sim_watcher watcher = {record_frame, record};
    setup->watcher = &watcher;
    record->card = (int)random_below(chance, (uint64_t)setup->card_count);
    bool ran = experiment_run(setup, POLICY_PART, &record->episode.result, error);
    setup->watcher = NULL;
    bool no_utilization = random_happens(chance, MISSING_SENSOR_SHARE);
    bool no_power = random_happens(chance, MISSING_SENSOR_SHARE);
    for (card_vector *vector = record->vectors; vector < record->vectors + record->count; vector++) {
        if (no_utilization) vector->utilization = UNKNOWN;
        if (no_power) vector->power = UNKNOWN;
    }
    return ran;
}

static void record_bare(recording *record) {
    for (; record->count < record->episode.load.count; record->count++) {
        record->log_cost[record->count] = log(record->episode.frame_ms[record->count]);
        record->vectors[record->count] = (card_vector){UNKNOWN, UNKNOWN, UNKNOWN};
    }
}

static void fill_targets(const recording *record, int next, const cost_scale *scale, random_stream *chance,
                         float *targets) {
    features_encode_card(&record->vectors[next], targets);
    for (int i = 0; i < FEATURE_COST; i++)
        if (!features_is_known(targets[i])) targets[i] = UNKNOWN;
    double total = 0;
    for (int span = 0, frames = 0; span < MEAN_SPANS; span++) {
        while (frames < SPAN_FRAMES[span]) total += record->cost[next + frames++];
        targets[OUTPUT_MEAN + span] = features_encode_cost(scale, OUTPUT_MEAN + span, log(total / frames));
    }
    for (int span = 0; span < UPPER_SPANS; span++) {
        int ahead = (int)random_below(chance, (uint64_t)SPAN_FRAMES[MEAN_SPANS - UPPER_SPANS + span]);
        targets[OUTPUT_UPPER + span] =
            features_encode_cost(scale, OUTPUT_UPPER + span, record->log_cost[next + ahead]);
    }
}

bool examples_draw(example_run *run, const train_corpus *corpus, random_stream *chance, part_error *error) {
    recording *record = malloc(sizeof *record);
    if (!record) return FAIL_MEMORY(error);
    record->count = 0;
    episode_draw(&record->episode, corpus, false, chance);
    bool bare = random_happens(chance, BARE_SHARE), recorded = bare || record_run(record, chance, error);
    if (bare) record_bare(record);
    for (int i = 0; i < record->count; i++) record->cost[i] = exp(record->log_cost[i]);
    cost_scale scale = {0};
    for (run->count = 0; run->count + SPAN_FRAMES[MEAN_SPANS - 1] < record->count; run->count++) {
        forecast_example *example = &run->frames[run->count];
        features_encode_card(&record->vectors[run->count], example->inputs);
        features_add_cost(&scale, record->log_cost[run->count], example->inputs);
        /* Frames just after a jump are rare, and the scaling hides how much an error there costs. */
        example->weight = 1 + JUMP_WEIGHT * fmaxf(0, fabsf(example->inputs[FEATURE_COST]) - USUAL_SIZE);
        fill_targets(record, run->count + 1, &scale, chance, example->targets);
    }
    free(record);
    return recorded;
}

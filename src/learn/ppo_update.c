/* One PPO update: from rollouts to shuffled batches, and a step of Adam on each. */
#include "base/number.h"
#include "learn/kernels.h"
#include "learn/ppo_loss.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const ppo_settings *settings;
    ppo_learner learner; /* a copy, so that a failure changes nothing */
    ARRAY(ppo_step) steps;
    ppo_batch batch;
    float *gradient;
} update;

static bool all_finite(const float *values, size_t count) {
    return isfinite(kernels_in_use()->sum_of_squares(values, count));
}

static bool check_rollout(const ppo_rollout *rollout, part_error *error) {
    if (rollout->out_of_memory) return FAIL_MEMORY(error);
    if (ppo_episode_is_open(rollout)) return FAIL(error, ERROR_INVALID, "an episode has not been ended");
    if (!all_finite(rollout->observations.items, rollout->observations.count))
        return FAIL(error, ERROR_INVALID, "an observation is not a finite number");
    if (!all_finite(rollout->actions.items, rollout->actions.count))
        return FAIL(error, ERROR_INVALID, "an action is not a finite number");
    if (!all_finite(rollout->rewards.items, rollout->rewards.count))
        return FAIL(error, ERROR_INVALID, "a reward is not a finite number");
    return true;
}

static bool take_rollout(update *work, const ppo_rollout *rollout, part_error *error) {
    const ppo_shape *shape = &work->learner.shape;
    if (!check_rollout(rollout, error)) return false;
    if (!ARRAY_RESERVE(work->steps, rollout->marks.count)) return FAIL_MEMORY(error);
    for (size_t row = 0; row < rollout->marks.count; row++)
        work->steps.items[work->steps.count++] =
            (ppo_step){.observation = rollout->observations.items + row * shape->observations,
                       .action = rollout->actions.items + row * shape->actions,
                       .mark = rollout->marks.items[row],
                       .reward = rollout->rewards.items[row]};
    return true;
}

static void copy_learner(ppo_learner *to, const ppo_learner *from) {
    size_t bytes = from->adam.count * sizeof(float);
    memcpy(to->parameters, from->parameters, bytes);
    memcpy(to->adam.mean, from->adam.mean, bytes);
    memcpy(to->adam.variance, from->adam.variance, bytes);
    to->adam.steps = from->adam.steps;
}

static int batch_length(const update *work, size_t first) {
    size_t left = work->steps.count - first;
    return left < (size_t)work->settings->batch_size ? (int)left : work->settings->batch_size;
}

static bool make_room(update *work, const ppo_learner *learner, part_error *error) {
    size_t count = learner->adam.count;
    work->learner.parameters = floats_create(count);
    work->gradient = floats_create(count);
    if (!work->learner.parameters || !work->gradient || !adam_init(&work->learner.adam, count) ||
        !ppo_batch_init(&work->batch, &learner->shape, batch_length(work, 0)))
        return FAIL_MEMORY(error);
    copy_learner(&work->learner, learner);
    return true;
}

/* Afterwards the rows that only held a cut-off's observation are gone. */
static void appraise_steps(update *work) {
    ppo_step *steps = work->steps.items;
    for (size_t first = 0; first < work->steps.count; first += work->settings->batch_size)
        ppo_appraise(&work->batch, work->learner.parameters, steps + first, batch_length(work, first));
    ppo_estimate_advantages(work->settings, steps, work->steps.count);
    size_t kept = 0;
    for (size_t i = 0; i < work->steps.count; i++)
        if (steps[i].mark != PPO_CUT_OFF) steps[kept++] = steps[i];
    work->steps.count = kept;
}

static void shuffle(ppo_step *steps, size_t count, random_stream *chance) {
    for (size_t left = count; left > 1; left--) {
        size_t pick = random_bits(chance) % left;
        ppo_step picked = steps[pick];
        steps[pick] = steps[left - 1];
        steps[left - 1] = picked;
    }
}

static bool train_epoch(update *work, random_stream *chance, ppo_report *report, part_error *error) {
    const ppo_settings *settings = work->settings;
    ppo_learner *learner = &work->learner;
    shuffle(work->steps.items, work->steps.count, chance);
    for (size_t first = 0; first < work->steps.count; first += settings->batch_size) {
        int length = batch_length(work, first);
        ppo_loss loss = ppo_backpropagate(&work->batch, settings, learner->parameters,
                                          work->steps.items + first, length, work->gradient);
        if (!adam_step(&learner->adam, &settings->adam, learner->parameters, work->gradient) ||
            !all_finite(learner->parameters, learner->adam.count))
            return FAIL(error, ERROR_INVALID,
                        "training diverged: a gradient or a weight is not a finite number");
        double share = (double)length / (double)work->steps.count / settings->epochs;
        report->value_loss += share * loss.value_loss;
        report->kl_divergence += share * loss.kl_divergence;
        report->clipped_fraction += share * loss.clipped_fraction;
    }
    return true;
}

/* The share of the returns' variance that the critic foresaw. */
static double explained_variance(const ppo_step *steps, size_t count) {
    double mean_return = 0, mean_miss = 0, returns = 0, misses = 0;
    for (size_t i = 0; i < count; i++) {
        mean_return += (steps[i].value + steps[i].advantage) / (double)count;
        mean_miss += steps[i].advantage / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        returns += square(steps[i].value + steps[i].advantage - mean_return);
        misses += square(steps[i].advantage - mean_miss);
    }
    return returns > 0 ? 1 - misses / returns : UNKNOWN;
}

static void finish_report(const update *work, ppo_report *report) {
    const ppo_shape *shape = &work->learner.shape;
    size_t count = work->steps.count;
    report->steps = (long)count;
    for (size_t i = 0; i < count; i++) report->reward += work->steps.items[i].reward / (double)count;
    report->explained_variance = explained_variance(work->steps.items, count);
    for (int i = 0; i < shape->actions; i++)
        report->spread += expf(work->learner.parameters[ppo_spread_offset(shape) + i]) / shape->actions;
    if (count == 0)
        report->reward = report->value_loss = report->kl_divergence = report->clipped_fraction = UNKNOWN;
}

bool ppo_update(ppo_learner *learner, const ppo_settings *settings, const ppo_rollout *rollouts,
                int rollout_count, random_stream *chance, ppo_report *report, part_error *error) {
    if (settings->epochs < 1 || settings->batch_size < 1)
        return FAIL(error, ERROR_INVALID, "PPO needs at least one epoch, and at least one step in a batch");
    update work = {.settings = settings, .learner.shape = learner->shape};
    ppo_report made = {0};
    bool ok = true;
    for (int i = 0; ok && i < rollout_count; i++) ok = take_rollout(&work, &rollouts[i], error);
    ok = ok && make_room(&work, learner, error);
    if (ok) appraise_steps(&work);
    for (int epoch = 0; ok && epoch < settings->epochs; epoch++)
        ok = train_epoch(&work, chance, &made, error);
    if (ok) {
        copy_learner(learner, &work.learner);
        finish_report(&work, &made);
        if (report) *report = made;
    }
    ppo_learner_free(&work.learner);
    ppo_batch_free(&work.batch);
    free(work.steps.items);
    free(work.gradient);
    return ok;
}

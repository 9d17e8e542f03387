/* Trains the `paper` policy. Each GPU is an agent, and all get the same reward. */
#include "base/parallel.h"
#include "train/exploration.h"

#include <stdlib.h>

enum { EPISODES = 48 };
/* The reward is RATE_WEIGHT * min(actual / target, 1) - POWER_WEIGHT * power / the default limits. */
static const double RATE_WEIGHT = 1, POWER_WEIGHT = 0.25;
/* Neither changes which policy is best; they keep the critic's targets near zero. */
static const double USUAL_REWARD = 0.85, REWARD_SCALE = 3;
static const ppo_settings SETTINGS = {.discount = 0.7,
                                      .gae_lambda = 0.8,
                                      .clip = 0.2,
                                      .value_weight = 0.5,
                                      .entropy_weight = 0.001,
                                      .epochs = 4,
                                      .batch_size = 1024,
                                      .adam = {2e-3, 1e-5, 0.5}};

typedef struct {
    const train_round *round;
    ppo_rollout rollouts[EPISODES * EPISODE_MAX_CARDS];
    part_error errors[EPISODES];
} paper_work;

static void reward_steps(const experiment *setup, const explored_run *run, ppo_rollout *rollouts) {
    double default_w = 0;
    for (int i = 0; i < setup->card_count; i++) default_w += setup->cards[i].cap_default_w;
    const explored_frame *mark = run->frames, *last = run->frames + setup->load->count - 1;
    for (const explored_frame *frame = mark + 1; frame < last; frame++) {
        if (frame[1].step == frame->step) continue;
        double span_s = frame->end_s - mark->end_s, rate = (double)(frame - mark) / span_s / setup->fps;
        double power_w = (frame->energy_j - mark->energy_j) / span_s;
        double reward = RATE_WEIGHT * fmin(rate, 1) - POWER_WEIGHT * power_w / default_w;
        mark = frame;
        for (ppo_rollout *agent = rollouts; agent < rollouts + setup->card_count; agent++)
            if (frame->step >= 0 && (size_t)frame->step < agent->rewards.count)
                agent->rewards.items[frame->step] = (float)(REWARD_SCALE * (reward - USUAL_REWARD));
    }
}

static void play_episode(void *context, int index) {
    paper_work *work = context;
    random_stream chance = random_open(work->round->seed, (uint64_t)index);
    ppo_rollout *rollouts = &work->rollouts[index * EPISODE_MAX_CARDS];
    struct {
        train_episode episode;
        explored_run run;
    } *play = malloc(sizeof *play);
    if (!play) {
        error_set(&work->errors[index], ERROR_SYSTEM, "out of memory");
        return;
    }
    episode_draw(&play->episode, work->round->corpus, false, &chance);
    if (explore_episode(work->round, NETWORK_PAPER, &play->episode, &chance, rollouts, &play->run,
                        &work->errors[index]))
        reward_steps(&play->episode.setup, &play->run, rollouts);
    free(play);
}

bool paper_train(const train_round *round, double *reward, part_error *error) {
    paper_work *work = calloc(1, sizeof *work);
    if (!work) return FAIL_MEMORY(error);
    work->round = round;
    parallel_for(EPISODES, round->thread_count, play_episode, work);
    ppo_report report = {0};
    bool trained = explore_learn(round, NETWORK_PAPER, SETTINGS, work->rollouts, COUNT_OF(work->rollouts),
                                 work->errors, EPISODES, &report, error);
    *reward = report.reward / REWARD_SCALE + USUAL_REWARD;
    free(work);
    return trained;
}

/* Plays an episode while PPO explores in a policy's place, and learns from what came of it. */
#ifndef PART_TRAIN_EXPLORATION_H
#define PART_TRAIN_EXPLORATION_H

#include "train/episode.h"
#include "train/round.h"

typedef struct {
    double end_s, energy_j; /* since the start */
    bool avoidably_late;
    int step; /* the first agent's last, or -1 */
} explored_frame;

/* Each agent's steps, with their rewards still to be given. */
typedef struct {
    explored_frame frames[EPISODE_MAX_FRAMES];
    double late;
} explored_run;

/* Takes an empty rollout for each agent. */
bool explore_episode(const train_round *round, network_kind network, train_episode *episode,
                     random_stream *chance, ppo_rollout *rollouts, explored_run *run, part_error *error);

/* Updates the policy, and releases the rollouts. With `errors` from the episodes, it only releases them. */
bool explore_learn(const train_round *round, network_kind network, ppo_settings settings,
                   ppo_rollout *rollouts, int rollout_count, const part_error *errors, int error_count,
                   ppo_report *report, part_error *error);

#endif

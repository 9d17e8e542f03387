/* Trains the `part` policy's margin. What a margin earns is small beside what the load does by itself, so
 * each episode is played several times, and a frame is rewarded only for how it did against the other plays.
 */
#include "base/parallel.h"
#include "train/exploration.h"

#include <stdlib.h>

enum { EPISODES = 24, PLAYS = 4 };
static const double REWARD_SCALE = 10;
static const double WARM_UP_PRICE = 2; /* no limit counts those late frames, but the user sees them */

typedef struct {
    const train_round *round;
    ppo_rollout rollouts[EPISODES * PLAYS];
    part_error errors[EPISODES];
    double late[EPISODES];
} margin_work;

typedef struct {
    train_episode episode;
    explored_run runs[PLAYS];
} episode_plays;

static double frame_j(const explored_run *run, int index) {
    return run->frames[index].energy_j - run->frames[index - 1].energy_j;
}

static void reward_plays(const episode_plays *plays, ppo_rollout *rollouts) {
    const explored_run *runs = plays->runs;
    int frames = plays->episode.load.count,
        first_counted = experiment_first_counted_frame(&plays->episode.setup);
    double fps = plays->episode.setup.fps, usual_j = 0, prices[PLAYS];
    for (int play = 0; play < PLAYS; play++) {
        usual_j += runs[play].frames[frames - 1].energy_j / (PLAYS * frames);
        prices[play] = lateness_price(runs[play].late);
    }
    for (int index = 1; index < frames; index++) {
        double mean_j = 0, mean_late = 0;
        for (int play = 0; play < PLAYS; play++) {
            mean_j += frame_j(&runs[play], index) / PLAYS;
            mean_late += runs[play].frames[index].avoidably_late / (double)PLAYS;
        }
        for (int play = 0; play < PLAYS; play++) {
            const explored_frame *frame = &runs[play].frames[index];
            double price = index < first_counted ? WARM_UP_PRICE : prices[play];
            double cost = (frame_j(&runs[play], index) - mean_j) / usual_j +
                          price * (frame->avoidably_late - mean_late);
            if (frame->step >= 0)
                rollouts[play].rewards.items[frame->step] -= (float)(REWARD_SCALE * cost / fps);
        }
    }
}

static void play_episode(void *context, int index) {
    margin_work *work = context;
    random_stream chance = random_open(work->round->seed, (uint64_t)index);
    ppo_rollout *rollouts = &work->rollouts[index * PLAYS];
    episode_plays *plays = malloc(sizeof *plays);
    bool played = plays || FAIL_MEMORY(&work->errors[index]);
    if (played) episode_draw(&plays->episode, work->round->corpus, false, &chance);
    for (int play = 0; played && play < PLAYS; play++) {
        played = explore_episode(work->round, NETWORK_MARGIN, &plays->episode, &chance, &rollouts[play],
                                 &plays->runs[play], &work->errors[index]);
        if (played) work->late[index] += plays->runs[play].late / PLAYS;
    }
    if (played) reward_plays(plays, rollouts);
    free(plays);
}

bool margin_train(const train_round *round, double *late, part_error *error) {
    static const ppo_settings SETTINGS = {.discount = 0.8,
                                          .gae_lambda = 0.7,
                                          .clip = 0.2,
                                          .value_weight = 0.5,
                                          .entropy_weight = 0.001,
                                          .epochs = 2,
                                          .batch_size = 2048,
                                          .adam = {3e-3, 1e-5, 0.5}};
    margin_work *work = calloc(1, sizeof *work);
    if (!work) return FAIL_MEMORY(error);
    work->round = round;
    parallel_for(EPISODES, round->thread_count, play_episode, work);
    ppo_report report;
    bool trained = explore_learn(round, NETWORK_MARGIN, SETTINGS, work->rollouts, EPISODES * PLAYS,
                                 work->errors, EPISODES, &report, error);
    *late = 0;
    for (int i = 0; i < EPISODES; i++) *late += work->late[i] / EPISODES;
    free(work);
    return trained;
}

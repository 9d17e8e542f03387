#include "learning.h"

#include "learn/ppo_loss.h"

#include <pthread.h>
#include <string.h>

enum { BATCH = 15, ROOM = 1024 };

static const ppo_shape SHAPE = {.observations = 3, .actions = 2, .width = 11};
static const ppo_settings SETTINGS = {.discount = 0.5,
                                      .gae_lambda = 0.8,
                                      .clip = 0.2,
                                      .value_weight = 0.5,
                                      .entropy_weight = 0.01,
                                      .epochs = 4,
                                      .batch_size = 50,
                                      .adam = {0.003, 1e-5, 0.5}};
static const float SEEN[] = {0.5F, -1, 0.25F};

TEST(advantages_match_a_worked_case) {
    ppo_step worked[] = {
        {.reward = 1, .value = 2},
        {.reward = 2, .value = 4},
        {.reward = 99, .value = 6, .mark = PPO_CUT_OFF},
        {.reward = 3, .value = 1},
        {.reward = 5, .value = 2, .mark = PPO_FINISHED},
        {.reward = 1, .value = 7, .mark = PPO_FINISHED},
    };
    /* The surprises are 1 + 4/2 - 2, 2 + 6/2 - 4, none, 3 + 2/2 - 1, 5 - 2 and 1 - 7. Within an episode a
     * step also gets 0.5 × 0.8 of the next one's advantage. */
    const double expected[] = {1.4, 1, 0, 4.2, 3, -6};
    ppo_estimate_advantages(&SETTINGS, worked, COUNT_OF(worked));
    for (int i = 0; i < COUNT_OF(worked); i++) assert_near(worked[i].advantage, expected[i], 1e-12);
}

static ppo_batch batch;
static ppo_step steps[BATCH];
static float parameters[ROOM];

static double total_loss(void) {
    float unused[ROOM] = {0};
    return ppo_backpropagate(&batch, &SETTINGS, parameters, steps, BATCH, unused).total;
}

TEST(the_loss_matches_a_worked_case) {
    /* With no weights the means and values are 0 and the spreads 1, so this is the action's log-probability.
     */
    const float action[] = {1, -2};
    double now = -2.5 - log(2 * M_PI);
    ppo_step worked[] = {{SEEN, action, .log_probability = now - log(1.5), .advantage = 3, .value = 1},
                         {SEEN, action, .log_probability = now - log(1.1), .advantage = 1, .value = 1},
                         {SEEN, action, .log_probability = now - log(2.0), .advantage = -1, .value = 0}};
    float zeros[ROOM] = {0}, gradient[ROOM] = {0};
    assert_true(ppo_batch_init(&batch, &SHAPE, BATCH));
    ppo_loss loss = ppo_backpropagate(&batch, &SETTINGS, zeros, worked, COUNT_OF(worked), gradient);
    /* The advantages become 1, 0 and -1. The first's ratio is clipped, and the last's, which does harm, is
     * not. */
    assert_near(loss.value_loss, (16 + 4 + 1) / 3.0, 1e-6);
    assert_near(loss.total, -(1.2 - 2) / 3 + 0.5 * 7 - 0.01 * log(2 * M_PI * M_E), 1e-6);
    assert_near(loss.clipped_fraction, 2 / 3.0, 1e-6);
    assert_near(loss.kl_divergence, (1.6 - log(1.5 * 1.1 * 2)) / 3, 1e-6);
    ppo_batch_free(&batch);
}

TEST(the_gradient_of_the_loss_agrees_with_finite_differences) {
    /* Ratios below, within and above the clip, none near its kinks. */
    static const double RATIOS[] = {0.6, 1, 1.5};
    float observations[BATCH * 3], actions[BATCH * 2], gradient[ROOM] = {0};
    random_stream chance = {1};
    fill_normal(&chance, 0.3, parameters, ROOM);
    fill_normal(&chance, 1, observations, COUNT_OF(observations));
    fill_normal(&chance, 1, actions, COUNT_OF(actions));
    for (int i = 0; i < BATCH; i++)
        steps[i] = (ppo_step){observations + 3 * i, actions + 2 * i, .advantage = i % 2 ? 1 + i / 9.0 : -0.5};
    assert_true(ppo_batch_init(&batch, &SHAPE, BATCH));
    ppo_appraise(&batch, parameters, steps, BATCH);
    for (int i = 0; i < BATCH; i++) steps[i].log_probability -= log(RATIOS[i % 3]);
    ppo_loss loss = ppo_backpropagate(&batch, &SETTINGS, parameters, steps, BATCH, gradient);
    assert_near(loss.clipped_fraction, 2 / 3.0, 1e-6);
    assert_gradient(total_loss, parameters, gradient, ppo_parameter_count(&SHAPE));
    ppo_batch_free(&batch);
}

typedef struct {
    random_stream chance;
    ppo_settings settings;
    ppo_learner learner;
    ppo_rollout rollout;
    ppo_report report;
    part_error error;
} training;

static training begin(uint64_t seed) {
    training run = {.chance = {seed}, .settings = SETTINGS};
    assert_true(ppo_learner_init(&run.learner, &SHAPE, 0.5, &run.chance));
    return run;
}

static void end(training *run) {
    ppo_learner_free(&run->learner);
    ppo_rollout_free(&run->rollout);
}

static bool update(training *run) {
    bool ok =
        ppo_update(&run->learner, &run->settings, &run->rollout, 1, &run->chance, &run->report, &run->error);
    ppo_rollout_clear(&run->rollout);
    return ok;
}

static void take_step(training *run, const float *observation, double reward) {
    float action[2];
    ppo_act(&run->learner, &run->rollout, &run->chance, observation, action);
    ppo_reward(&run->rollout, reward);
}

/* The actions move a point, which pays for its distance from the origin only a step later. The third
 * observation is a bonus that no action changes, which the critic must learn to expect. */
static void *learn_to_steer(void *argument) {
    training *run = argument;
    for (int round = 0; round < 40; round++) {
        for (int episode = 0; episode < 64; episode++) {
            float place[3], move[2];
            fill_normal(&run->chance, 0.5, place, 3);
            for (int step = 0; step < 4; step++) {
                ppo_act(&run->learner, &run->rollout, &run->chance, place, move);
                ppo_reward(&run->rollout, place[2] - hypotf(place[0], place[1]));
                for (int i = 0; i < 2; i++) place[i] += move[i];
            }
            ppo_end_episode(&SHAPE, &run->rollout, place);
        }
        run->settings.adam.rate = SETTINGS.adam.rate * (1 - round / 40.0);
        if (!update(run)) break;
    }
    return NULL;
}

TEST(it_learns_from_delayed_rewards_and_the_same_way_in_any_thread) {
    training runs[] = {begin(1), begin(1), begin(2)};
    pthread_t threads[COUNT_OF(runs)];
    for (int i = 0; i < COUNT_OF(runs); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, learn_to_steer, &runs[i]), 0);
    for (int i = 0; i < COUNT_OF(runs); i++) pthread_join(threads[i], NULL);
    mlp_shape actor = ppo_actor_shape(&SHAPE);
    size_t bytes = ppo_parameter_count(&SHAPE) * sizeof(float);
    assert_memory_equal(runs[0].learner.parameters, runs[1].learner.parameters, bytes);
    assert_memory_not_equal(runs[0].learner.parameters, runs[2].learner.parameters, bytes);
    for (int i = 0; i < COUNT_OF(runs); i++) {
        float move[2];
        assert_string_equal(runs[i].error.message, "");
        mlp_infer(&actor, runs[i].learner.parameters, (float[]){0.5F, -0.5F, 0}, move);
        assert_all_near(move, (float[]){-0.5F, 0.5F}, 2, 0.2);
        assert_true(runs[i].report.spread < 0.3 && runs[i].report.explained_variance > 0.8);
        end(&runs[i]);
    }
}

TEST(episodes_without_steps_are_harmless) {
    training run = begin(1);
    ppo_reward(&run.rollout, 100);
    ppo_end_episode(&SHAPE, &run.rollout, SEEN);
    ppo_cut_off(&run.rollout);
    assert_true(update(&run));
    assert_true(run.report.steps == 0 && run.learner.adam.steps == 0 && !is_known(run.report.reward));

    take_step(&run, SEEN, 1);
    ppo_reward(&run.rollout, 2);
    ppo_end_episode(&SHAPE, &run.rollout, NULL);
    ppo_reward(&run.rollout, 100);
    ppo_cut_off(&run.rollout);
    take_step(&run, SEEN, 100);
    ppo_cut_off(&run.rollout);
    ppo_end_episode(&SHAPE, &run.rollout, NULL);
    assert_true(update(&run));
    assert_int_equal(run.report.steps, 1);
    assert_near(run.report.reward, 3, 0);
    end(&run);
}

static void assert_refused(training *run, const char *cause) {
    size_t bytes = ppo_parameter_count(&SHAPE) * sizeof(float);
    memcpy(parameters, run->learner.parameters, bytes);
    assert_false(update(run));
    if (!strstr(run->error.message, cause)) fail_msg("the error is \"%s\"", run->error.message);
    assert_memory_equal(run->learner.parameters, parameters, bytes);
    assert_int_equal(run->learner.adam.steps, 0);
}

TEST(bad_steps_are_refused_and_change_nothing) {
    training run = begin(1);
    take_step(&run, SEEN, 1);
    assert_refused(&run, "not been ended");
    take_step(&run, SEEN, INFINITY);
    ppo_end_episode(&SHAPE, &run.rollout, NULL);
    assert_refused(&run, "a reward");
    take_step(&run, SEEN, 1);
    ppo_end_episode(&SHAPE, &run.rollout, (float[]){0, 0, NAN});
    assert_refused(&run, "an observation");
    /* Only one batch has the step whose gradient overflows, and others come before it. */
    for (int i = 0; i < 500; i++) {
        take_step(&run, (float[3]){0}, i ? 1 : 3e38);
        ppo_end_episode(&SHAPE, &run.rollout, NULL);
    }
    for (size_t i = ppo_critic_offset(&SHAPE); i < ppo_parameter_count(&SHAPE); i++)
        run.learner.parameters[i] *= 1e3F;
    assert_refused(&run, "diverged");
    end(&run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(advantages_match_a_worked_case),
        cmocka_unit_test(the_loss_matches_a_worked_case),
        cmocka_unit_test(the_gradient_of_the_loss_agrees_with_finite_differences),
        cmocka_unit_test(it_learns_from_delayed_rewards_and_the_same_way_in_any_thread),
        cmocka_unit_test(episodes_without_steps_are_harmless),
        cmocka_unit_test(bad_steps_are_refused_and_change_nothing)};
    return run_under_each_kernel_set(tests, COUNT_OF(tests));
}

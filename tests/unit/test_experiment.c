/* What an experiment offers to the code that calls it, beyond what `part compare` shows. */
#include "check.h"

#include "base/parallel.h"
#include "sim/experiment.h"

enum { FRAMES = 800 };

/* Two cards of equal power, one three times as fast, so that moving work to it pays. */
static experiment unlike_cards(void) {
    static double frame_ms[FRAMES];
    static const frame_load LOAD = {.frame_ms = frame_ms, .count = FRAMES};
    for (int i = 0; i < FRAMES; i++) frame_ms[i] = 10 + 0.5 * sin(i);
    experiment setup = {
        .card_count = 2, .load = &LOAD, .fps = 40, .demand = 0.6, .warm_up_s = 10, .blur = SIM_REALISTIC};
    assert_true(card_profile_read("rtx3090", &setup.cards[0], NULL));
    setup.cards[1] = setup.cards[0];
    setup.cards[1].speed = 3;
    return setup;
}

static sim_result *run(const experiment *setup, int policy) {
    static sim_result result;
    assert_true(experiment_run(setup, policy, &result, NULL));
    return &result;
}

TEST(a_fixed_split_holds_under_every_policy_which_still_keeps_up_but_saves_less) {
    experiment fixed = unlike_cards(), free_split = fixed;
    fixed.fixed_split = true;
    for (int policy = 0; policy < SIM_POLICY_COUNT; policy++) {
        const sim_result *result = run(&fixed, policy);
        for (int i = 0; i < result->point_count; i++) assert_near(result->points[i].share[1], 0.75, 1e-9);
        if (policy != POLICY_PART && policy != SIM_ORACLE) continue;
        double fixed_w = result->power_w;
        assert_true(result->late < 0.015 && result->fps > 39.8);
        assert_true(fixed_w < 0.85 * run(&fixed, POLICY_LIMITER)->power_w);
        assert_true(fixed_w > 1.05 * run(&free_split, policy)->power_w);
    }
}

TEST(a_program_that_splits_by_full_speed_is_not_taken_to_obey) {
    experiment setup = unlike_cards();
    setup.fixed_split = true;
    setup.card_count = 3;
    assert_true(card_profile_read("rtx4080", &setup.cards[1], NULL) &&
                card_profile_read("rx7900xtx", &setup.cards[2], NULL));
    for (int percent = 60; percent <= 80; percent += 10) {
        setup.demand = percent / 100.0;
        assert_true(run(&setup, POLICY_PART)->late < 0.015);
    }
}

TEST(cards_that_never_reach_their_maximum_clock_do_not_mislead_the_speed_model) {
    experiment setup = unlike_cards();
    setup.blur = (sim_blur){0};
    setup.demand = 0.86;
    setup.card_count = 3;
    setup.cards[1].speed = 1.3;
    assert_true(card_profile_read("v100", &setup.cards[2], NULL));
    for (setup.seed = 0; setup.seed < 8; setup.seed++) {
        setup.fps = 30 + 5 * (double)setup.seed;
        assert_true(run(&setup, POLICY_PART)->late < 0.05); /* a misled model gives over 10% */
    }
}

static void count_frame(void *context, const sim_frame *frame) {
    assert_int_equal(frame->index, (*(int *)context)++);
}

TEST(a_watcher_sees_each_frame_once_and_no_rehearsal) {
    int seen = 0;
    experiment setup = unlike_cards();
    setup.watcher = &(sim_watcher){count_frame, &seen};
    setup.node_count = 2;
    run(&setup, SIM_ZEUS);
    assert_int_equal(seen, FRAMES);
}

typedef struct {
    experiment setup;
    sim_result results[SIM_POLICY_COUNT];
} every_policy;

static void run_policy(void *context, int policy) {
    every_policy *runs = context;
    experiment_run(&runs->setup, policy, &runs->results[policy], NULL);
}

TEST(runs_on_several_threads_give_what_they_give_alone) {
    static every_policy runs;
    runs.setup = unlike_cards();
    runs.setup.node_count = 3;
    parallel_for(SIM_POLICY_COUNT, 4, run_policy, &runs);
    for (int policy = 0; policy < SIM_POLICY_COUNT; policy++)
        assert_near(runs.results[policy].power_w, run(&runs.setup, policy)->power_w, 0);
}

TEST(too_many_nodes_are_refused) {
    static sim_result result;
    experiment setup = unlike_cards();
    setup.node_count = SIM_MAX_NODES + 1;
    part_error error;
    assert_false(experiment_run(&setup, POLICY_PART, &result, &error));
    assert_int_equal(error.kind, ERROR_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_that_splits_by_full_speed_is_not_taken_to_obey),
        cmocka_unit_test(cards_that_never_reach_their_maximum_clock_do_not_mislead_the_speed_model),
        cmocka_unit_test(a_fixed_split_holds_under_every_policy_which_still_keeps_up_but_saves_less),
        cmocka_unit_test(a_watcher_sees_each_frame_once_and_no_rehearsal),
        cmocka_unit_test(runs_on_several_threads_give_what_they_give_alone),
        cmocka_unit_test(too_many_nodes_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

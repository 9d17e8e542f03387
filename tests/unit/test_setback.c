/* Equally fast cards share frames, and one of them is slow for a while. */
#include "card_pair.h"
#include "check.h"

#include "control/speed_model.h"

static speed_model model;
static long frames;

typedef struct {
    double share; /* of the slow card, in the last frame */
    int late;     /* frames that took a third longer than the best split would */
} stretch;

static void start(int count) {
    speed_model_init(&model);
    for (int card = 0; card < count; card++) speed_model_add_card(&model, UNKNOWN);
    frames = 0;
}

static void divide(double *share) {
    double total = 0;
    for (int card = 0; card < model.card_count; card++)
        total += share[card] = speed_model_speed(&model, card, 1);
    for (int card = 0; card < model.card_count; card++) share[card] /= total;
}

static stretch run(int count, int slow_card, double slowdown) {
    stretch result = {0};
    double clocks[CONTROL_MAX_CARDS];
    for (int card = 0; card < model.card_count; card++) clocks[card] = 1;
    while (count-- > 0) {
        frame_report frame = {.timed_by_card = true, .end_s = (double)++frames / PAIR_FPS};
        divide(frame.share);
        for (int card = 0; card < model.card_count; card++)
            frame.seconds[card] = frame.share[card] * (card == slow_card ? slowdown : 1);
        result.share = frame.share[slow_card];
        result.late += frame_gpu_s(&frame, model.card_count) * (model.card_count - 1 + 1 / slowdown) > 1.33;
        speed_model_observe(&model, &frame, clocks);
    }
    return result;
}

TEST(a_card_that_was_slow_in_its_first_frames_soon_has_its_share) {
    const double slowdowns[] = {2, 5, 30, 1000};
    for (int count = 2; count <= 3; count++)
        for (int card = 0; card < count; card++)
            for (int i = 0; i < 2 * COUNT_OF(slowdowns); i++) {
                start(count);
                run(i % 2 ? 10 : 1, card, slowdowns[i / 2]);
                assert_near(run(10, card, 1).share, 1.0 / count, 0.02);
            }
}

TEST(shares_follow_a_card_that_stays_slow_but_not_a_hitch) {
    for (int count = 2; count <= 8; count++)
        for (int card = 0; card < count; card++) {
            start(count);
            run(100, card, 1);
            run(2, card, 4);
            assert_near(run(1, card, 1).share, 1.0 / count, 0.01);
            stretch slow = run(20, card, 4);
            assert_near(slow.share, 0.25 / (count - 0.75), 0.01);
            assert_int_equal(slow.late, 3);
            stretch after = run(20, card, 1);
            assert_near(after.share, 1.0 / count, 0.01);
            assert_in_range(after.late, 0, 3);
        }
}

TEST(endless_changes_leave_the_unit_of_speed_alone) {
    start(2);
    for (int turn = 0; turn < 2000; turn++) run(5, turn / 2 % 2, turn % 2 ? 4 : 1);
    assert_near(log(speed_model_speed(&model, 0, 1)), 0, 3);
}

typedef struct {
    int trials;
    double most_w, longest_period_s; /* in any step of a trial */
} trial_tally;

static trial_tally govern(card_pair *pair, double seconds, int card, double slowdown) {
    trial_tally tally = {0};
    pair->slowdown[card] = slowdown;
    pair->late_frames = 0;
    for (double end_s = pair->now_s + seconds; pair->now_s < end_s;) {
        bool rested = pair->decision.share[card] == 0;
        pair_govern(pair);
        if (!rested || pair->decision.share[card] == 0) continue;
        tally.trials++;
        tally.most_w = fmax(tally.most_w, pair->power_w);
        tally.longest_period_s = fmax(tally.longest_period_s, pair->decision.period_s);
    }
    return tally;
}

static card_pair rest_the_frugal_card(int frugal) {
    card_pair pair = pair_create(frugal, 150, 300);
    govern(&pair, 1, frugal, 1);
    govern(&pair, 10, frugal, 10);
    assert_near(pair.decision.share[frugal], 0, 0);
    return pair;
}

TEST(a_card_that_rests_for_being_slow_is_tried_without_late_frames_until_it_recovers) {
    for (int frugal = 0; frugal < PAIR_CARDS; frugal++) {
        card_pair pair = rest_the_frugal_card(frugal);
        int trials = govern(&pair, 200, frugal, 10).trials;
        assert_in_range(trials, 6, 9);
        assert_int_equal(pair.late_frames, 0);
        govern(&pair, 35, frugal, 1);
        assert_true(pair.decision.share[frugal] > 0.9);
        controller_destroy(pair.control);
    }
}

TEST(a_trial_keeps_to_the_budget) {
    const double budget_w = 180;
    for (int frugal = 0; frugal < PAIR_CARDS; frugal++) {
        card_pair pair = rest_the_frugal_card(frugal);
        controller_set_limits(pair.control, (power_limits){.budget_w = budget_w});
        govern(&pair, 5, frugal, 10);
        trial_tally tally = govern(&pair, 200, frugal, 10);
        assert_in_range(tally.trials, 6, 9);
        assert_near(tally.most_w / budget_w, 0.94, 0.08);
        govern(&pair, 35, frugal, 1);
        assert_true(pair.decision.share[frugal] > 0.9);
        controller_destroy(pair.control);
    }
}

TEST(no_frame_waits_for_the_trial_of_a_hot_card) {
    for (int temperature_c = 60; temperature_c <= 80; temperature_c += 2) {
        card_pair pair = rest_the_frugal_card(0);
        pair.temperature_c[0] = temperature_c;
        controller_set_limits(pair.control, (power_limits){.max_temperature_c = 75});
        assert_true(govern(&pair, 100, 0, 10).longest_period_s <= 1.0 / PAIR_FPS);
        pair.temperature_c[0] = 30;
        govern(&pair, 70, 0, 1);
        assert_true(pair.decision.share[0] > 0.5);
        controller_destroy(pair.control);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_card_that_was_slow_in_its_first_frames_soon_has_its_share),
        cmocka_unit_test(shares_follow_a_card_that_stays_slow_but_not_a_hitch),
        cmocka_unit_test(a_card_that_rests_for_being_slow_is_tried_without_late_frames_until_it_recovers),
        cmocka_unit_test(a_trial_keeps_to_the_budget),
        cmocka_unit_test(no_frame_waits_for_the_trial_of_a_hot_card),
        cmocka_unit_test(endless_changes_leave_the_unit_of_speed_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

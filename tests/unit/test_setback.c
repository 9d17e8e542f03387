/* Equal cards share frames by their believed speeds, and one of them is slow for a while. */
#include "check.h"

#include "control/speed_model.h"

enum { FPS = 50 };

static speed_model model;
static long frames;
static double rests_under; /* the share that is not worth a card's being awake */

typedef struct {
    double share; /* of the slow card, in the last frame */
    int late;     /* frames that took a third longer than the best split would */
} stretch;

static void start(int count, double least_share) {
    speed_model_init(&model);
    for (int card = 0; card < count; card++) speed_model_add_card(&model, UNKNOWN);
    frames = 0;
    rests_under = least_share;
}

static void divide(double *share) {
    for (int pass = 0; pass < 2; pass++) {
        double total = 0;
        for (int card = 0; card < model.card_count; card++)
            total += share[card] =
                pass > 0 && share[card] < rests_under ? 0 : speed_model_speed(&model, card, 1);
        for (int card = 0; card < model.card_count; card++) share[card] /= total;
    }
}

static stretch run(int count, int slow_card, double slowdown) {
    stretch result = {0};
    double clocks[CONTROL_MAX_CARDS];
    for (int card = 0; card < model.card_count; card++) clocks[card] = 1;
    while (count-- > 0) {
        frame_report frame = {.timed_by_card = true, .end_s = (double)++frames / FPS};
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
                start(count, 0);
                run(i % 2 ? 10 : 1, card, slowdowns[i / 2]);
                assert_near(run(10, card, 1).share, 1.0 / count, 0.02);
            }
}

TEST(shares_follow_a_card_that_stays_slow_but_not_a_hitch) {
    for (int count = 2; count <= 8; count++)
        for (int card = 0; card < count; card++) {
            start(count, 0);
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

TEST(a_card_that_rests_for_being_slow_is_tried_ever_more_seldom_until_it_has_recovered) {
    for (int count = 2; count <= 4; count++)
        for (int card = 0; card < count; card++) {
            start(count, 0.1);
            run(100, card, 1);
            assert_near(run(20, card, 20).share, 0, 0);
            assert_int_equal(run(40 * FPS, card, 20).late, 5);
            assert_near(run(30 * FPS, card, 1).share, 1.0 / count, 0.01);
            assert_near(run(5, card, 20).share, 0, 0);
            assert_near(run(2 * FPS, card, 1).share, 1.0 / count, 0.01);
        }
}

TEST(endless_changes_leave_the_unit_of_speed_alone) {
    start(2, 0);
    for (int turn = 0; turn < 2000; turn++) run(5, turn / 2 % 2, turn % 2 ? 4 : 1);
    assert_near(log(speed_model_speed(&model, 0, 1)), 0, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_card_that_was_slow_in_its_first_frames_soon_has_its_share),
        cmocka_unit_test(shares_follow_a_card_that_stays_slow_but_not_a_hitch),
        cmocka_unit_test(a_card_that_rests_for_being_slow_is_tried_ever_more_seldom_until_it_has_recovered),
        cmocka_unit_test(endless_changes_leave_the_unit_of_speed_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

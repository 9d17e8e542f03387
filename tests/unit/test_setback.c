/* Equally fast cards share frames, and one of them is slow for a while. */
#include "check.h"

#include "control/controller.h"
#include "control/speed_model.h"

enum { FPS = 50 };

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
    controller *control;
    control_decision decision;
    double now_s, ended_s;
    int frugal_card, late, trials;
} governed_pair;

/* Neither card has a setting. The frugal one needs less energy for its work unless it is slowed. */
static void govern(governed_pair *pair, double seconds, double slowdown) {
    const double work_s = 0.012, *share = pair->decision.share;
    pair->late = pair->trials = 0;
    for (double end_s = pair->now_s + seconds; pair->now_s < end_s;) {
        bool rested = share[pair->frugal_card] == 0;
        controller_decide(pair->control, pair->now_s, &pair->decision);
        pair->trials += rested && share[pair->frugal_card] > 0;
        frame_report frame = {.timed_by_card = true, .share = {share[0], share[1]}};
        for (int card = 0; card < 2; card++)
            frame.seconds[card] = work_s * share[card] * (card == pair->frugal_card ? slowdown : 1);
        double from_s = pair->now_s, gpu_s = frame_gpu_s(&frame, 2), interval_s = fmax(gpu_s, 1.0 / FPS);
        for (int i = 0; i < 5; i++) {
            frame.ready_s = pair->ended_s;
            frame.start_s = pair->now_s;
            frame.end_s = pair->ended_s = pair->now_s + gpu_s;
            controller_observe_frame(pair->control, &frame);
            pair->late += gpu_s > LATE_BUDGETS / FPS;
            pair->now_s += interval_s;
        }
        for (int card = 0; card < 2; card++) {
            double duty = frame.seconds[card] / interval_s, busy_w = card == pair->frugal_card ? 150 : 300;
            controller_observe_card(
                pair->control, card,
                &(card_report){pair->now_s, 2000, duty, 20 + duty * busy_w, from_s, pair->now_s, 50});
        }
    }
}

TEST(a_card_that_rests_for_being_slow_is_tried_without_late_frames_until_it_recovers) {
    for (int frugal = 0; frugal < 2; frugal++) {
        governed_pair pair = {controller_create(&(controller_config){.policy = POLICY_PART, .fps = FPS}),
                              .now_s = 1, .ended_s = 1, .frugal_card = frugal};
        for (int card = 0; card < 2; card++)
            controller_add_card(pair.control, &(card_facts){{.knob = KNOB_NONE}, 2000, 320, 20, 0.1}, NULL);
        govern(&pair, 1, 1);
        govern(&pair, 10, 10);
        assert_near(pair.decision.share[frugal], 0, 0);
        govern(&pair, 200, 10);
        assert_int_equal(pair.late, 0);
        assert_in_range(pair.trials, 6, 9);
        govern(&pair, 35, 1);
        assert_true(pair.decision.share[frugal] > 0.9);
        controller_destroy(pair.control);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_card_that_was_slow_in_its_first_frames_soon_has_its_share),
        cmocka_unit_test(shares_follow_a_card_that_stays_slow_but_not_a_hitch),
        cmocka_unit_test(a_card_that_rests_for_being_slow_is_tried_without_late_frames_until_it_recovers),
        cmocka_unit_test(endless_changes_leave_the_unit_of_speed_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

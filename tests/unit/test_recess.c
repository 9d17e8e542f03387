/* A controller that is put aside for some seconds must carry on where it left off. */
#include "check.h"

#include "control/recess.h"

enum { CARDS = 2, FPS = 50, FRAMES_A_STEP = 5 };
static const double BUSY_W[CARDS] = {100, 400}, IDLE_W = 20, WORK_S = 0.012;

typedef struct {
    controller *control;
    control_decision decision;
    double now_s, ended_s;
} scene;

/* A tenth of a second on two equally fast cards that have no settings. */
static void play(scene *run, const double *share) {
    for (int i = 0; i < FRAMES_A_STEP; i++) {
        frame_report frame = {.ready_s = run->ended_s,
                              .start_s = run->now_s,
                              .end_s = run->now_s + WORK_S * fmax(share[0], share[1]),
                              .timed_by_card = true,
                              .share = {share[0], share[1]},
                              .seconds = {WORK_S * share[0], WORK_S * share[1]}};
        controller_observe_frame(run->control, &frame);
        run->ended_s = frame.end_s;
        run->now_s += 1.0 / FPS;
    }
    for (int card = 0; card < CARDS; card++) {
        double duty = FPS * WORK_S * share[card];
        controller_observe_card(run->control, card,
                                &(card_report){run->now_s, 2000, duty, IDLE_W + duty * BUSY_W[card],
                                               run->now_s - 0.1, run->now_s, 50});
    }
}

static void govern(scene *run, int steps) {
    for (; steps > 0; steps--) {
        controller_decide(run->control, run->now_s, &run->decision);
        play(run, run->decision.share);
    }
}

TEST(work_goes_back_to_the_cheaper_card_at_once) {
    scene run = {controller_create(&(controller_config){.policy = POLICY_PART, .fps = FPS}), .now_s = 1,
                 .ended_s = 1};
    for (int card = 0; card < CARDS; card++)
        controller_add_card(
            run.control, &(card_facts){{.knob = KNOB_NONE}, 2000, IDLE_W + BUSY_W[card], IDLE_W, 0.1}, NULL);
    govern(&run, 150);
    assert_near(run.decision.share[0], 1, 0.01);
    assert_near(run.decision.flat_out_share[0], 0.5, 0.01);

    controller_recess recess = controller_begin_recess(run.control, &run.decision, run.now_s);
    for (int step = 0; step < 100; step++) {
        play(&run, run.decision.flat_out_share);
        controller_keep_recess(run.control, &recess, run.now_s);
    }
    govern(&run, 1);
    assert_near(run.decision.share[0], 1, 0.01);
    controller_destroy(run.control);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(work_goes_back_to_the_cheaper_card_at_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

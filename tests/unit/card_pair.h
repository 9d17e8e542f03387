/* A controller and two equally fast cards that have no settings, in virtual time. */
#ifndef PART_TESTS_CARD_PAIR_H
#define PART_TESTS_CARD_PAIR_H

#include "control/controller.h"

enum { PAIR_CARDS = 2, PAIR_FPS = 50, PAIR_FRAMES_A_STEP = 5 };
static const double PAIR_IDLE_W = 20, PAIR_WORK_S = 0.012, PAIR_MHZ = 2000;

typedef struct {
    controller *control;
    control_decision decision;
    double busy_w[PAIR_CARDS], slowdown[PAIR_CARDS], temperature_c[PAIR_CARDS];
    double now_s, ended_s;
    double power_w; /* of both cards, in the last step */
    int late_frames;
} card_pair;

static inline card_pair pair_create(int frugal_card, double frugal_w, double costly_w) {
    card_pair pair = {controller_create(&(controller_config){.policy = POLICY_PART, .fps = PAIR_FPS}),
                      .slowdown = {1, 1}, .temperature_c = {50, 50}, .now_s = 1, .ended_s = 1};
    card_facts facts = {{.knob = KNOB_NONE}, PAIR_MHZ, PAIR_IDLE_W + costly_w, PAIR_IDLE_W, 0.1};
    for (int card = 0; card < PAIR_CARDS; card++) {
        pair.busy_w[card] = card == frugal_card ? frugal_w : costly_w;
        controller_add_card(pair.control, &facts, NULL);
    }
    return pair;
}

/* One step: a few frames at the decision's pace, and then a reading of each card. */
static inline void pair_play(card_pair *pair, const double *share) {
    frame_report frame = {.timed_by_card = true, .share = {share[0], share[1]}};
    for (int card = 0; card < PAIR_CARDS; card++)
        frame.seconds[card] = PAIR_WORK_S * share[card] * pair->slowdown[card];
    double from_s = pair->now_s, gpu_s = frame_gpu_s(&frame, PAIR_CARDS),
           interval_s = fmax(gpu_s, pair->decision.period_s);
    for (int i = 0; i < PAIR_FRAMES_A_STEP; i++) {
        frame.ready_s = pair->ended_s;
        frame.start_s = pair->now_s;
        frame.end_s = pair->ended_s = pair->now_s + gpu_s;
        controller_observe_frame(pair->control, &frame);
        pair->late_frames += gpu_s > LATE_BUDGETS / PAIR_FPS;
        pair->now_s += interval_s;
    }
    pair->power_w = 0;
    for (int card = 0; card < PAIR_CARDS; card++) {
        double duty = frame.seconds[card] / interval_s, power_w = PAIR_IDLE_W + duty * pair->busy_w[card];
        pair->power_w += power_w;
        controller_observe_card(pair->control, card,
                                &(card_report){pair->now_s, PAIR_MHZ, duty, power_w, from_s, pair->now_s,
                                               pair->temperature_c[card]});
    }
}

static inline void pair_govern(card_pair *pair) {
    controller_decide(pair->control, pair->now_s, &pair->decision);
    pair_play(pair, pair->decision.share);
}

#endif

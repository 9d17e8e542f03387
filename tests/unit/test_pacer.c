#include "check.h"

#include "client/pacer.h"

static const double PERIOD_S = 0.02, EPOCH_S = 100;

/* Plays frames of 10 ms, one of which takes `slow_s`; returns the last start and the shortest interval. */
static double play(int frames, double slow_s, double *shortest_s) {
    pacer pace = {0};
    double now_s = EPOCH_S, start_s = -INFINITY;
    *shortest_s = INFINITY;
    for (int i = 0; i < frames; i++) {
        double next_s = pacer_next_start_s(&pace, now_s, PERIOD_S);
        *shortest_s = fmin(*shortest_s, next_s - start_s);
        start_s = next_s;
        now_s = start_s + (i == 10 ? slow_s : 0.01);
    }
    return start_s;
}

TEST(frames_start_exactly_one_period_apart) {
    double shortest_s;
    assert_near(play(1001, 0.01, &shortest_s), EPOCH_S + 1000 * PERIOD_S, 1e-6);
    assert_near(shortest_s, PERIOD_S, 1e-9);
}

TEST(a_hitch_is_won_back_without_a_burst) {
    double shortest_s;
    assert_near(play(1001, 0.1, &shortest_s), EPOCH_S + 1000 * PERIOD_S, 1e-6);
    assert_true(shortest_s > 0.9 * PERIOD_S);
}

TEST(a_long_pause_is_let_go) {
    double shortest_s;
    assert_near(play(1001, 3, &shortest_s), EPOCH_S + 999 * PERIOD_S + 3, 1e-6);
    assert_near(shortest_s, PERIOD_S, 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(frames_start_exactly_one_period_apart),
                                       cmocka_unit_test(a_hitch_is_won_back_without_a_burst),
                                       cmocka_unit_test(a_long_pause_is_let_go)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

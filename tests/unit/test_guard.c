/* What the guard blames for a missed target, on a made-up card that takes its limit at once. */
#include "check.h"

#include "control/guard.h"

static const double PERIOD_S = 1.0 / 60;

typedef struct {
    double gpu_s, cpu_s; /* the former at full speed; the two overlap */
    double stolen_s[2];  /* from each frame by other programs: at full speed, and while the card is slowed */
    bool untimed;
    double hitch_s; /* added to one frame, just after the card is first slowed */
    int cut;        /* seen at every frame while the cards are being slowed: 1 for heavier, -1 for lighter */
} program;

/* For 19 s. */
static frame_guard play(program game) {
    frame_guard guard;
    guard_init(&guard, PERIOD_S);
    for (double now_s = 1; now_s < 20;) {
        double speed = fmin(1, guard.limit_speed), gpu_s = game.gpu_s / speed;
        double whole_s = fmax(gpu_s, game.cpu_s) + game.stolen_s[speed < 1];
        if (speed < 1 && guard.window.frames == 2) whole_s += game.hitch_s, game.hitch_s = 0;
        frame_report frame = {
            .ready_s = now_s, .start_s = now_s, .end_s = now_s + whole_s, .timed_by_card = !game.untimed};
        guard_observe(&guard, &frame, game.untimed ? whole_s : gpu_s, game.gpu_s,
                      &(guard_view){speed, 1, 0, gpu_s / whole_s});
        if (game.cut && guard.descending)
            guard_scene_cut(&guard, game.cut > 0, game.gpu_s, frame.end_s,
                            &(guard_view){speed, 1, 0, gpu_s / whole_s});
        now_s += whole_s;
    }
    return guard;
}

static double cpu_bound_s(program game) { return play(game).missed_s[TARGET_CPU_BOUND]; }

static target_state blamed(program game) {
    frame_guard guard = play(game);
    assert_true(guard.missed_s[TARGET_CPU_BOUND] + guard.missed_s[TARGET_GPU_BOUND] > 10);
    return guard.missed_s[TARGET_CPU_BOUND] > guard.missed_s[TARGET_GPU_BOUND] ? TARGET_CPU_BOUND
                                                                               : TARGET_GPU_BOUND;
}

TEST(a_slow_gpu_is_blamed_though_a_lull_hides_what_slowing_it_costs) {
    assert_int_equal(blamed((program){.gpu_s = 0.04, .stolen_s = {0.015, 0}}), TARGET_GPU_BOUND);
}

TEST(a_slow_cpu_is_blamed_though_other_work_makes_slowing_the_gpu_look_costly) {
    assert_int_equal(blamed((program){.gpu_s = 0.01, .cpu_s = 0.03, .stolen_s = {0, 0.005}}),
                     TARGET_CPU_BOUND);
}

TEST(a_far_slower_cpu_is_blamed_though_the_gpu_would_miss_too) {
    assert_int_equal(blamed((program){.gpu_s = 0.02, .cpu_s = 0.08}), TARGET_CPU_BOUND);
}

TEST(slowing_the_card_decides_where_its_times_cannot) {
    assert_int_equal(blamed((program){.gpu_s = 0.013, .cpu_s = 0.02}), TARGET_CPU_BOUND);
    assert_int_equal(blamed((program){.gpu_s = 0.015, .stolen_s = {0.004, 0.004}}), TARGET_GPU_BOUND);
    assert_int_equal(blamed((program){.gpu_s = 0.018, .cpu_s = 0.03, .untimed = true}), TARGET_CPU_BOUND);
}

TEST(a_slow_cpu_is_blamed_through_frequent_scene_cuts) {
    assert_true(cpu_bound_s((program){.gpu_s = 0.01, .cpu_s = 0.03, .cut = 1}) > 5);
    assert_true(cpu_bound_s((program){.gpu_s = 0.018, .cpu_s = 0.03, .cut = -1, .untimed = true}) > 17);
}

TEST(one_hitch_does_not_pass_for_the_cost_of_a_slower_card) {
    assert_true(cpu_bound_s((program){.gpu_s = 0.018, .cpu_s = 0.03, .untimed = true, .hitch_s = 0.05}) > 17);
}

TEST(a_low_load_reading_blames_the_cpu_where_the_card_does_not_time_frames) {
    assert_int_equal(blamed((program){.gpu_s = 0.01, .cpu_s = 0.03, .stolen_s = {0, 0.005}, .untimed = true}),
                     TARGET_CPU_BOUND);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_gpu_is_blamed_though_a_lull_hides_what_slowing_it_costs),
        cmocka_unit_test(a_slow_cpu_is_blamed_though_other_work_makes_slowing_the_gpu_look_costly),
        cmocka_unit_test(a_far_slower_cpu_is_blamed_though_the_gpu_would_miss_too),
        cmocka_unit_test(slowing_the_card_decides_where_its_times_cannot),
        cmocka_unit_test(a_slow_cpu_is_blamed_through_frequent_scene_cuts),
        cmocka_unit_test(one_hitch_does_not_pass_for_the_cost_of_a_slower_card),
        cmocka_unit_test(a_low_load_reading_blames_the_cpu_where_the_card_does_not_time_frames)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

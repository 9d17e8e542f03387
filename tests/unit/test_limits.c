/* The power budget and the temperature limit, on simulated cards in virtual time. */
#include "check.h"

#include "control/thermostat.h"
#include "sim/experiment.h"

enum { FPS = 40, MOST_FRAMES = 200 * FPS, SEEDS = 3 };
static const double BUDGET_W = 500, MOST_OVER = 1.02;

static limit_status last_status;

static void keep_status(void *context, const sim_frame *frame) {
    (void)context;
    last_status = controller_report(frame->control).limits;
}

/* Every five seconds the load changes between its lightest and `cut` times that. */
static experiment unlike_cards(int seconds, double demand, double cut) {
    static double frame_ms[MOST_FRAMES];
    static frame_load load = {.frame_ms = frame_ms};
    static const sim_watcher WATCHER = {keep_status, NULL};
    static const char *const NAMES[] = {"rtx3090", "rtx4080", "rx7900xtx"};
    random_stream noise = random_open(7, 0);
    load.count = seconds * FPS;
    for (int i = 0; i < load.count; i++)
        frame_ms[i] = (i / (5 * FPS) % 2 ? cut : 1) * exp(0.04 * random_normal(&noise));
    experiment setup = {.card_count = COUNT_OF(NAMES),
                        .load = &load,
                        .fps = FPS,
                        .demand = demand,
                        .warm_up_s = seconds / 2.0,
                        .seed = 1,
                        .blur = SIM_REALISTIC,
                        .watcher = &WATCHER};
    for (int i = 0; i < setup.card_count; i++)
        assert_true(card_profile_read(NAMES[i], &setup.cards[i], NULL));
    return setup;
}

static const sim_result *run(const experiment *setup, int policy) {
    static sim_result result;
    assert_true(experiment_run(setup, policy, &result, NULL));
    return &result;
}

static void assert_budget_holds(experiment setup, int policy) {
    setup.limits.budget_w = BUDGET_W;
    for (setup.seed = 1; setup.seed <= SEEDS; setup.seed++) {
        const sim_result *result = run(&setup, policy);
        assert_near(result->worst_second_w / BUDGET_W, 0.94, MOST_OVER - 0.94);
        assert_true(result->power_w > 0.7 * BUDGET_W && last_status.held_s[HELD_BY_BUDGET] > 5);
    }
}

TEST(the_budget_holds_through_cuts_under_every_policy_that_paces) {
    for (int policy = POLICY_LIMITER; policy < POLICY_COUNT; policy++)
        assert_budget_holds(unlike_cards(20, 0.8, 1.8), policy);
}

TEST(the_budget_holds_with_slow_settings_and_averaged_readings) {
    experiment setup = unlike_cards(20, 0.8, 1.8);
    for (int i = 0; i < setup.card_count; i++) {
        setup.cards[i].delay_s = 0.48;
        setup.cards[i].has_energy_counter = false;
        setup.cards[i].power_window_s = 1;
    }
    assert_budget_holds(setup, POLICY_PART);
    setup.control = USE_CAPS;
    assert_budget_holds(setup, POLICY_PART);
}

TEST(the_budget_holds_by_pacing_alone_and_for_a_program_that_ignores_its_shares) {
    experiment setup = unlike_cards(20, 0.8, 1.8);
    setup.fixed_split = true;
    assert_budget_holds(setup, POLICY_PART);
    setup.pacing_only = true;
    assert_budget_holds(setup, POLICY_PART);
    setup.fixed_split = false;
    assert_budget_holds(setup, POLICY_PART);
}

TEST(a_budget_buys_more_frames_than_the_same_cards_would_with_equal_parts_of_it) {
    experiment setup = unlike_cards(30, 1.2, 1);
    setup.limits.budget_w = 420;
    double together_fps = run(&setup, POLICY_PART)->fps, apart_fps = 0, all_speed = 0;
    assert_int_equal(last_status.held_by, HELD_BY_BUDGET);
    for (int i = 0; i < setup.card_count; i++) all_speed += setup.cards[i].speed;
    for (int i = 0; i < setup.card_count; i++) {
        experiment alone = setup;
        alone.cards[0] = setup.cards[i];
        alone.card_count = 1;
        alone.limits.budget_w /= setup.card_count;
        apart_fps += run(&alone, POLICY_PART)->fps * setup.cards[i].speed / all_speed;
    }
    assert_true(together_fps > 1.08 * apart_fps);
}

TEST(ample_limits_change_nothing) {
    experiment setup = unlike_cards(20, 0.6, 1.5);
    double free_w = run(&setup, POLICY_PART)->power_w;
    setup.limits = (power_limits){.budget_w = 1100, .max_temperature_c = 110};
    assert_near(run(&setup, POLICY_PART)->power_w, free_w, 1e-6);
    assert_true(last_status.held_s[HELD_BY_BUDGET] == 0 && last_status.held_s[HELD_BY_HEAT] == 0);
}

TEST(a_budget_that_pays_for_the_target_only_at_lower_clocks_keeps_the_target) {
    experiment setup = unlike_cards(30, 0.6, 1);
    setup.limits.budget_w = 1.1 * run(&setup, POLICY_PART)->power_w;
    assert_true(run(&setup, POLICY_PART)->fps > 0.995 * FPS);
    assert_int_equal(last_status.held_by, HELD_BY_NOTHING);
    assert_true(run(&setup, POLICY_LIMITER)->fps < 0.97 * FPS);
}

TEST(a_budget_under_idle_power_is_reported_and_frames_keep_coming) {
    experiment setup = unlike_cards(1, 0.5, 1);
    setup.limits.budget_w = 20;
    assert_near(run(&setup, POLICY_PART)->fps, 1, 0.1);
    assert_true(last_status.under_idle && last_status.idle_w > 20);
}

static void check_not_merely_tight(void *context, const sim_frame *frame) {
    keep_status(context, frame);
    assert_true(last_status.under_idle || last_status.held_by == HELD_BY_NOTHING);
}

TEST(a_budget_under_idle_power_is_never_called_merely_tight) {
    experiment setup = unlike_cards(1, 0.5, 1);
    setup.watcher = &(sim_watcher){check_not_merely_tight, NULL};
    setup.limits.budget_w = 20;
    for (int step = 0; step < 20; step++) {
        setup.fps = 2 + 3 * step;
        setup.demand = 0.5 + 0.15 * (step % 4);
        run(&setup, POLICY_PART);
    }
    assert_int_equal(last_status.held_by, HELD_BY_BUDGET);
}

static experiment one_poorly_cooled(double demand) {
    experiment setup = unlike_cards(150, demand, 1);
    setup.cards[1].heating_c_per_w *= 2;
    setup.limits.max_temperature_c = 120;
    return setup;
}

TEST(work_moves_from_a_hot_card_before_the_rate_drops) {
    experiment setup = one_poorly_cooled(0.6);
    const sim_result *result = run(&setup, POLICY_PART);
    double free_share = result->points[result->point_count - 1].share[1];
    assert_true(result->peak_temperature_c > 80);
    setup.limits.max_temperature_c = 72;
    result = run(&setup, POLICY_PART);
    assert_near(result->peak_temperature_c, 70.5, 1.5);
    assert_true(result->fps > 0.995 * FPS);
    assert_true(result->points[result->point_count - 1].share[1] < 0.9 * free_share);
}

TEST(with_nowhere_to_move_work_the_rate_drops_and_stays_steady) {
    for (int pacing_only = 0; pacing_only < 2; pacing_only++) {
        experiment setup = unlike_cards(150, 0.9, 1);
        setup.card_count = 1;
        setup.pacing_only = pacing_only;
        setup.limits.max_temperature_c = 60;
        const sim_result *result = run(&setup, POLICY_PART);
        assert_near(result->peak_temperature_c, 58.5, 1.5);
        assert_true(result->fps < 0.9 * FPS && result->fps_deviation < 0.05 * result->fps);
        assert_int_equal(last_status.held_by, HELD_BY_HEAT);
    }
}

TEST(both_limits_hold_together) {
    experiment setup = one_poorly_cooled(0.9);
    setup.limits = (power_limits){.budget_w = BUDGET_W, .max_temperature_c = 72};
    const sim_result *result = run(&setup, POLICY_PART);
    assert_near(result->peak_temperature_c, 70.5, 1.5);
    assert_true(result->worst_second_w <= MOST_OVER * BUDGET_W && result->power_w > 0.95 * BUDGET_W);
}

static double allowed_after_w(thermostat *heat, double temperature_c, int seconds) {
    heat_reading reading = {.temperature_c = temperature_c, .power_w = 100, .rated_w = 350, .elapsed_s = 0.1};
    for (int i = 0; i < 10 * seconds; i++) thermostat_update(heat, &reading, 70);
    return thermostat_allowed_w(heat, 70);
}

TEST(a_short_gap_in_temperatures_keeps_the_allowance_and_a_long_one_lifts_it) {
    thermostat heat = THERMOSTAT_UNREAD;
    double settled_w = allowed_after_w(&heat, 69, 300);
    assert_near(settled_w, 100, 10);
    for (int gap = 0; gap < 10; gap++) {
        assert_near(allowed_after_w(&heat, UNKNOWN, 1), settled_w, 1);
        assert_near(allowed_after_w(&heat, 69, 1), settled_w, 1);
    }
    assert_true(isinf(allowed_after_w(&heat, UNKNOWN, 10)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_budget_holds_through_cuts_under_every_policy_that_paces),
        cmocka_unit_test(the_budget_holds_with_slow_settings_and_averaged_readings),
        cmocka_unit_test(the_budget_holds_by_pacing_alone_and_for_a_program_that_ignores_its_shares),
        cmocka_unit_test(a_budget_buys_more_frames_than_the_same_cards_would_with_equal_parts_of_it),
        cmocka_unit_test(ample_limits_change_nothing),
        cmocka_unit_test(a_budget_that_pays_for_the_target_only_at_lower_clocks_keeps_the_target),
        cmocka_unit_test(a_budget_under_idle_power_is_reported_and_frames_keep_coming),
        cmocka_unit_test(a_budget_under_idle_power_is_never_called_merely_tight),
        cmocka_unit_test(work_moves_from_a_hot_card_before_the_rate_drops),
        cmocka_unit_test(with_nowhere_to_move_work_the_rate_drops_and_stays_steady),
        cmocka_unit_test(a_short_gap_in_temperatures_keeps_the_allowance_and_a_long_one_lifts_it),
        cmocka_unit_test(both_limits_hold_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

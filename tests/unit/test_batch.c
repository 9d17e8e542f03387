/* The batch controller on simulated cards, in virtual time. */
#include "check.h"

#include "jobs.h"

enum { TICKS = 20000 };

typedef struct {
    double setting[TICKS]; /* of the first card, for each tenth of a second */
} history;

static history seen;

static void keep(void *context, double time_s, const batch_decision *decision) {
    long tick = lround(10 * time_s);
    if (tick < TICKS) ((history *)context)->setting[tick] = decision->setting[0];
}

/* The fraction of the time for which the setting lay between the two; full speed counts as infinite. */
static double share_between(double from_s, double to_s, double low, double high) {
    int count = 0;
    for (long tick = lround(10 * from_s); tick < lround(10 * to_s); tick++)
        count +=
            known_or(seen.setting[tick], INFINITY) >= low && known_or(seen.setting[tick], INFINITY) <= high;
    return count / (10 * (to_s - from_s));
}

static double share_at_full_speed(double from_s, double to_s) {
    return share_between(from_s, to_s, INFINITY, INFINITY);
}

static world_setup plain_job(double slowdown, double length_s) {
    return (world_setup){.phases = {{.length_s = length_s, .unit_s = 0.02}},
                         .cards = {"a100"},
                         .noise = 0.01,
                         .goal = {slowdown, 0},
                         .seed = 1};
}

static world_result run(world_setup job) {
    world_result result;
    part_error error;
    job.watch = keep;
    job.context = &seen;
    if (!world_run(&job, &result, &error)) fail_msg("%s", error.message);
    return result;
}

static void assert_near_oracle(world_setup job, double most_over) {
    world_result result = run(job);
    assert_near(fmax(result.slowdown, job.goal.slowdown), job.goal.slowdown, 0.003);
    assert_near(result.energy_j / result.oracle_j, 1, most_over);
}

TEST(generated_jobs_of_every_family_keep_the_slowdown_and_get_most_of_the_saving) {
    for (int family = 0; jobs_family_name(family); family++) {
        double saved = 0, possible = 0;
        for (uint64_t seed = 501; seed <= 505; seed++) {
            world_setup job = jobs_generate(family, seed);
            world_result result = run(job);
            if (!(result.slowdown < 1.05 * job.goal.slowdown + 0.02))
                fail_msg("%s %d is %.3f slower", jobs_family_name(family), (int)seed, result.slowdown);
            saved += 1 - result.energy_j / result.full_speed_j;
            possible += 1 - result.oracle_j / result.full_speed_j;
        }
        if (!(saved > 0.5 * possible))
            fail_msg("%s saves %.3f of %.3f", jobs_family_name(family), saved, possible);
    }
}

TEST(a_steady_job_comes_near_the_oracle_at_any_slowdown_and_delay) {
    const double slowdowns[] = {0.01, 0.05, 0.15, 0.5}, delays_s[] = {0.005, 0.48};
    for (int i = 0; i < 2 * COUNT_OF(slowdowns); i++) {
        world_setup job = plain_job(slowdowns[i / 2], 300);
        job.delay_s = delays_s[i % 2];
        assert_near_oracle(job, 0.025);
    }
}

TEST(no_slowdown_leaves_a_compute_bound_job_at_full_speed) {
    assert_near(run(plain_job(0, 60)).slowdown, 0, 0.001);
}

TEST(the_estimates_are_close_to_the_truth) {
    world_result result = run(plain_job(0.1, 200));
    assert_near(result.believed.slowdown, result.slowdown, 0.004);
    assert_near(result.believed.saved_j / (result.full_speed_j - result.energy_j), 1, 0.15);
    assert_in_range(result.believed.rechecks, 2, 8);
    assert_int_equal(result.believed.phases, 1);
}

TEST(averaged_power_from_before_the_job_is_not_taken_for_its_own) {
    world_setup job = plain_job(0.1, 25);
    job.no_counter = true;
    job.phases[0].pause_s = 2;
    double averaged_j = run(job).believed.saved_j;
    job.no_counter = false;
    assert_near(averaged_j / run(job).believed.saved_j, 1, 0.12);
}

TEST(a_large_allowance_stops_at_the_efficiency_peak_and_the_host_moves_that_up) {
    world_setup job = plain_job(0.6, 200);
    run(job);
    assert_near(share_between(20, 200, 950, 1150), 1, 0.1);
    job.goal.host_w = 300;
    assert_near_oracle(job, 0.01);
    assert_near(share_between(20, 200, 1170, INFINITY), 1, 0.1);
}

TEST(phases_are_followed_down_and_up_again) {
    world_setup job = plain_job(0.05, 60);
    job.phases[1] = (job_phase){.length_s = 60, .unit_s = 0.03, .memory_bound = 0.95};
    job.phases[2] = job.phases[0];
    assert_near_oracle(job, 0.04);
    assert_near(share_between(80, 120, 0, 1100), 1, 0.15);
    assert_near(share_between(128, 180, 1300, INFINITY), 1, 0.05);
}

TEST(a_change_that_shows_only_at_full_speed_is_found_by_a_recheck) {
    world_setup job = plain_job(0.02, 40);
    job.phases[0].roofline = 0.3;
    job.phases[1] = (job_phase){.length_s = 400, .unit_s = 0.02 * 0.7};
    job.no_power = true;
    run(job);
    assert_near(share_between(150, 400, 1350, INFINITY), 1, 0.05);
}

TEST(a_pause_gets_full_speed_and_the_setting_comes_back_after_it) {
    world_setup job = plain_job(0.2, 16);
    job.phases[1] = (job_phase){.length_s = 20, .unit_s = 0.02, .pause_s = 20};
    world_result result = run(job);
    assert_near(share_at_full_speed(22, 38), 1, 0);
    assert_near(share_between(41, 46, 1080, 1200), 1, 0.3);
    assert_int_equal(result.believed.stalls, 1);
}

TEST(a_slow_first_step_is_not_taken_for_noise) {
    const double first_steps_s[] = {0.7, 3, 20};
    for (int i = 0; i < COUNT_OF(first_steps_s); i++) {
        world_setup job = plain_job(0.05, 0.02);
        job.phases[1] = (job_phase){.length_s = 40, .unit_s = 0.02, .pause_s = first_steps_s[i]};
        world_result result = run(job);
        assert_near(result.slowdown, 0.047, 0.005);
        assert_near(result.believed.slowdown, result.slowdown, 0.004);
        assert_near(share_between(first_steps_s[i] + 12, first_steps_s[i] + 40, 1300, 1360), 1, 0.2);
    }
}

TEST(marks_half_a_minute_apart_are_no_pause) {
    world_setup job = plain_job(0.1, 3600);
    job.phases[0].unit_s = 30;
    assert_near_oracle(job, 0.03);
    assert_int_equal(run(job).believed.stalls, 0);
}

TEST(a_job_whose_marks_become_rare_is_governed_again) {
    world_setup job = plain_job(0.1, 20);
    job.phases[1] = (job_phase){.length_s = 900, .unit_s = 10};
    run(job);
    assert_near(share_at_full_speed(100, 900), 0, 0.15);
}

TEST(counters_that_restart_and_buffered_lines_cost_little) {
    world_setup job = plain_job(0.1, 300);
    job.restart = 20;
    assert_near_oracle(job, 0.02);
    job.restart = 0;
    job.buffered = 150;
    assert_near_oracle(job, 0.03);
}

TEST(low_demand_teaches_nothing_and_a_queue_is_met_at_full_speed) {
    world_setup job = plain_job(0.1, 100);
    job.phases[0] = (job_phase){.length_s = 30, .unit_s = 0.5, .demand = 0.3};
    world_result result = run(job);
    assert_near(share_between(10, 100, 0.9 * 1410, 1300), 1, 0);
    assert_false(is_known(result.believed.slowdown));
    job.phases[1] = (job_phase){.length_s = 100, .unit_s = 0.5};
    result = run(job);
    assert_near(share_at_full_speed(100, 106), 0.5, 0.25);
    assert_near(result.slowdown, 0.095, 0.008);
}

TEST(a_coarse_ladder_alternates_between_two_rungs) {
    world_setup job = plain_job(0.07, 300);
    job.rungs = 7; /* the first step down costs 14% */
    assert_near_oracle(job, 0.02);
    assert_near(share_at_full_speed(20, 300), 0.5, 0.1);
}

TEST(a_card_that_loses_its_clock_ceiling_goes_on_under_caps) {
    world_setup job = plain_job(0.1, 200);
    job.cards[0] = "rtx3090";
    job.loses_clocks_s = 50;
    assert_near_oracle(job, 0.03);
    assert_near(share_between(70, 200, 100, 300), 1, 0.1);
}

TEST(a_card_that_waits_for_a_slower_one_is_slowed_for_nothing) {
    world_setup job = plain_job(0.02, 200);
    job.cards[0] = "rtx4080";
    job.cards[1] = "rtx3090";
    assert_near_oracle(job, 0.04);
    assert_near(share_between(20, 200, 0, 2300), 1, 0.2);
}

TEST(with_no_power_reading_the_slowdown_is_kept_and_no_saving_is_claimed) {
    world_setup job = plain_job(0.1, 200);
    job.no_power = true;
    assert_near_oracle(job, 0.02);
    assert_false(is_known(run(job).believed.saved_j));
}

TEST(a_spell_at_someone_elses_setting_is_not_taken_for_the_job) {
    const double forced_mhz[] = {705, 1410};
    for (int i = 0; i < COUNT_OF(forced_mhz); i++) {
        world_setup job = plain_job(0.1, 200);
        job.forced.mhz = forced_mhz[i];
        job.forced.from_s = 60;
        job.forced.to_s = 120;
        batch_status believed = run(job).believed;
        assert_int_equal(believed.phases, 1);
        assert_near(believed.overruled_s, 60, 0.5);
        assert_near(believed.slowdown, 0.1, 0.01);
        assert_true(share_between(120, 160, 1200, 1320) > 0.8);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spell_at_someone_elses_setting_is_not_taken_for_the_job),
        cmocka_unit_test(generated_jobs_of_every_family_keep_the_slowdown_and_get_most_of_the_saving),
        cmocka_unit_test(a_steady_job_comes_near_the_oracle_at_any_slowdown_and_delay),
        cmocka_unit_test(no_slowdown_leaves_a_compute_bound_job_at_full_speed),
        cmocka_unit_test(the_estimates_are_close_to_the_truth),
        cmocka_unit_test(averaged_power_from_before_the_job_is_not_taken_for_its_own),
        cmocka_unit_test(a_large_allowance_stops_at_the_efficiency_peak_and_the_host_moves_that_up),
        cmocka_unit_test(phases_are_followed_down_and_up_again),
        cmocka_unit_test(a_change_that_shows_only_at_full_speed_is_found_by_a_recheck),
        cmocka_unit_test(a_pause_gets_full_speed_and_the_setting_comes_back_after_it),
        cmocka_unit_test(a_slow_first_step_is_not_taken_for_noise),
        cmocka_unit_test(marks_half_a_minute_apart_are_no_pause),
        cmocka_unit_test(a_job_whose_marks_become_rare_is_governed_again),
        cmocka_unit_test(counters_that_restart_and_buffered_lines_cost_little),
        cmocka_unit_test(low_demand_teaches_nothing_and_a_queue_is_met_at_full_speed),
        cmocka_unit_test(a_coarse_ladder_alternates_between_two_rungs),
        cmocka_unit_test(a_card_that_loses_its_clock_ceiling_goes_on_under_caps),
        cmocka_unit_test(a_card_that_waits_for_a_slower_one_is_slowed_for_nothing),
        cmocka_unit_test(with_no_power_reading_the_slowdown_is_kept_and_no_saving_is_claimed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

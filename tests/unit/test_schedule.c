/* The order in which a full sweep runs its settings. */
#include "check.h"

#include "tune/schedule.h"

enum { SETTINGS = 8, REPEATS = 3, RUNS = SETTINGS * REPEATS };

/* Runs a sweep in which the cap `failing_w` crashes. Returns how many runs it took; 0 W is the default. */
static int run_sweep(double failing_w, double order_w[RUNS]) {
    gpu_limits settings[SETTINGS] = {NO_LIMITS};
    for (int i = 1; i < SETTINGS; i++) settings[i] = (gpu_limits){100 + 10 * i, UNKNOWN, UNKNOWN};
    tune_space space = {{settings, SETTINGS, SETTINGS}, {300, UNKNOWN, UNKNOWN}};
    schedule_request request = {.space = &space, .repeats = REPEATS, .card_count = 1, .seed = 7};
    series_set *set = series_set_create(&request.objective);
    int runs = 0;
    for (schedule_step step; schedule_next(&request, &step, NULL) && step.runs_left > 0; runs++) {
        assert_true(runs + step.runs_left <= RUNS);
        order_w[runs] = known_or(step.next.cap_w, 0);
        sweep_row row = sweep_row_unknown();
        row.setting = step.next;
        row.power_w = row.throughput = 100;
        row.status = step.next.cap_w == failing_w ? TRIAL_CRASHED : TRIAL_OK;
        assert_true(series_set_add(set, &row, NULL) && series_judge(set, NULL));
        request.series = series_at(set, 0);
    }
    series_set_destroy(set);
    return runs;
}

static void each_round_has_every_setting_in_an_order_of_its_own(void **state) {
    (void)state;
    double order_w[RUNS], *rounds[REPEATS];
    assert_int_equal(run_sweep(UNKNOWN, order_w), RUNS);
    assert_true(order_w[0] == 0);
    for (int round = 0; round < REPEATS; round++) rounds[round] = &order_w[(size_t)round * SETTINGS];
    for (int round = 1; round < REPEATS; round++)
        assert_memory_not_equal(rounds[round - 1], rounds[round], SETTINGS * sizeof *order_w);
    for (int round = 0; round < REPEATS; round++) {
        sort_ascending(rounds[round], SETTINGS);
        for (int i = 1; i < SETTINGS; i++) assert_true(rounds[round][i] == 100 + 10 * i);
    }
}

static void a_setting_that_failed_is_not_run_again(void **state) {
    (void)state;
    double order_w[RUNS];
    assert_int_equal(run_sweep(130, order_w), RUNS - (REPEATS - 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_round_has_every_setting_in_an_order_of_its_own),
                                       cmocka_unit_test(a_setting_that_failed_is_not_run_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The verdicts of series_judge, on simulated sweeps whose truth is known. */
#include "check.h"

#include "base/random.h"
#include "tune/series.h"

#include <string.h>

enum { SETTINGS = 8, SWEEPS = 300 };
static const tune_objective EFFICIENCY = {OBJECTIVE_EFFICIENCY, 0, false, 0};

static sweep_row trial(double cap_w, double power_w, double throughput) {
    sweep_row row = sweep_row_unknown();
    row.gpu = "card";
    row.workload = "job";
    row.setting.cap_w = cap_w;
    row.power_w = power_w;
    row.throughput = throughput;
    return row;
}

static sweep_row failure(double cap_w, trial_status status) {
    sweep_row row = trial(cap_w, UNKNOWN, UNKNOWN);
    row.status = status;
    return row;
}

static const sweep_series *judge_with(series_set *set, sweep_row row) {
    assert_true(series_set_add(set, &row, NULL) && series_judge(set, NULL));
    return series_at(set, 0);
}

typedef struct {
    int repeats;
    double noise, step, drift; /* the step is the merit lost from each setting to the next */
    bool in_rounds, levels_off;
} sweep_truth;

typedef struct {
    int checked, drifted, true_best_kept, last_told_apart;
    double change;
} verdict_counts;

static verdict_counts judge_many(sweep_truth truth) {
    verdict_counts counts = {0};
    random_stream chance = random_open(7, 0);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        series_set *set = series_set_create(&EFFICIENCY);
        for (int i = 0, count = SETTINGS * truth.repeats; i < count; i++) {
            int setting = truth.in_rounds ? i % SETTINGS : i / truth.repeats;
            double along = i / (count - 1.0), heat = truth.levels_off ? 1 - exp(-6 * along) : along;
            sweep_row row = trial(100 + setting, 100 / (1 + truth.drift * heat),
                                  (1 - truth.step * setting) * (1 + truth.noise * random_normal(&chance)));
            row.started_s = 1.8e9 + 60 * i;
            row.temperature_c = 50 + 20 * heat;
            assert_true(series_set_add(set, &row, NULL));
        }
        assert_true(series_judge(set, NULL));
        const sweep_series *series = series_at(set, 0);
        counts.checked += series->drift.checked;
        counts.drifted += series->drift.found;
        counts.change += series->drift.merit_change / SWEEPS;
        counts.true_best_kept += series->best == 0 || series->points[0].ties_best;
        counts.last_told_apart += series->best != SETTINGS - 1 && !series->points[SETTINGS - 1].ties_best;
        series_set_destroy(set);
    }
    return counts;
}

TEST(equal_settings_are_seldom_told_apart_and_unequal_ones_are) {
    for (int repeats = 2; repeats <= 6; repeats += 4) {
        assert_in_range(judge_many((sweep_truth){repeats, 0.01, .in_rounds = true}).true_best_kept,
                        0.94 * SWEEPS, SWEEPS);
        assert_in_range(judge_many((sweep_truth){repeats, 0.01, 0.01, .in_rounds = true}).last_told_apart,
                        0.97 * SWEEPS, SWEEPS);
    }
}

TEST(noise_is_not_drift) {
    verdict_counts counts = judge_many((sweep_truth){3, 0.02, 0.03, .in_rounds = true});
    assert_int_equal(counts.checked, SWEEPS);
    assert_in_range(counts.drifted, 0, 0.02 * SWEEPS);
}

TEST(a_drift_of_three_per_cent_is_found_and_measured) {
    verdict_counts counts = judge_many((sweep_truth){3, 0.005, 0.03, -0.03, .in_rounds = true});
    assert_in_range(counts.drifted, 0.98 * SWEEPS, SWEEPS);
    assert_near(counts.change, -0.03, 0.002);
    counts = judge_many((sweep_truth){3, 0.004, 0.03, -0.03, .in_rounds = true, .levels_off = true});
    assert_in_range(counts.drifted, 0.9 * SWEEPS, SWEEPS);
}

TEST(repeats_in_a_row_cannot_show_drift) {
    assert_int_equal(judge_many((sweep_truth){3, 0.005, .drift = -0.03}).checked, 0);
}

TEST(a_verdict_follows_each_new_row) {
    series_set *set = series_set_create(&EFFICIENCY);
    judge_with(set, trial(UNKNOWN, 300, 30));
    const sweep_series *series = judge_with(set, trial(200, 198, 25));
    assert_int_equal(series->best, 1);
    assert_false(series->spread_known);
    series = judge_with(set, trial(200, 202, 27));
    assert_near(series->points[1].throughput.mean, 26, 1e-12);
    assert_near(series->points[1].throughput.margin, 12.7062, 1e-3); /* Student's t for one degree */
    assert_near(series_gain_of(series, &series->points[1], &EFFICIENCY).energy_saved, 1 - 200.0 / 26 / 10,
                1e-12);
    judge_with(set, failure(200, TRIAL_TIMED_OUT));
    series = judge_with(set, failure(200, TRIAL_NOT_SET));
    assert_int_equal(series->best, 0);
    assert_int_equal(series->points[1].failure, TRIAL_TIMED_OUT);
    series_set_destroy(set);
}

TEST(a_slowdown_is_never_counted_from_a_guess) {
    series_set *set = series_set_create(&(tune_objective){.kind = OBJECTIVE_SLOWDOWN, .slowdown = 0.1});
    judge_with(set, trial(150, 150, 20));
    judge_with(set, failure(350, TRIAL_NOT_SET));
    assert_int_equal(judge_with(set, trial(250, 250, 28))->best, 2);
    const sweep_series *series = judge_with(set, failure(UNKNOWN, TRIAL_CRASHED));
    assert_int_equal(series->best, -1);
    assert_non_null(strstr(series->problem, "slowdown"));
    series_set_destroy(set);
}

TEST(a_trial_that_was_not_set_says_nothing_of_its_setting) {
    series_set *set = series_set_create(&EFFICIENCY);
    judge_with(set, trial(150, 150, 20));
    judge_with(set, trial(150, 150, 21));
    judge_with(set, trial(250, 250, 28));
    const sweep_series *series = judge_with(set, failure(150, TRIAL_NOT_SET));
    assert_true(series->best == 0 && series->spread_known && !series->points[0].unstable);
    assert_true(series->points[0].failures == 1 && series->points[0].failure == TRIAL_NOT_SET);
    assert_int_equal(series_point_status(&series->points[0]), TRIAL_OK);
    judge_with(set, failure(150, TRIAL_CRASHED));
    series = judge_with(set, failure(150, TRIAL_NOT_SET));
    assert_true(series->best == 1 && series->points[0].unstable);
    assert_int_equal(series_point_status(&series->points[0]), TRIAL_CRASHED);
    series_set_destroy(set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_settings_are_seldom_told_apart_and_unequal_ones_are),
        cmocka_unit_test(noise_is_not_drift),
        cmocka_unit_test(a_drift_of_three_per_cent_is_found_and_measured),
        cmocka_unit_test(repeats_in_a_row_cannot_show_drift),
        cmocka_unit_test(a_verdict_follows_each_new_row),
        cmocka_unit_test(a_trial_that_was_not_set_says_nothing_of_its_setting),
        cmocka_unit_test(a_slowdown_is_never_counted_from_a_guess)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

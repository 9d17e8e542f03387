/* The working phase and its power, from readings as slow and coarse as real cards give. */
#include "check.h"

#include "base/random.h"
#include "tune/working.h"

enum { MAX_SAMPLES = 2000, MAX_STRETCHES = 8, SEEDS = 200 };
static const double START_S = 0.6, IDLE_W = 30;

typedef struct {
    double seconds, power_w, utilization;
} stretch;

typedef struct {
    stretch program[MAX_STRETCHES];            /* ends with one of no length */
    double step_s, averaging_s, utilization_s; /* the last is 0 for a card that does not tell it */
} scenario;

/* Exact integrals, as if the card had idled for ever before. */
static stretch totals_at(const scenario *test, double time_s) {
    stretch sum = {0, IDLE_W * time_s, 0};
    time_s -= START_S;
    for (const stretch *part = test->program; part->seconds > 0 && time_s > 0; time_s -= part++->seconds) {
        sum.power_w += (part->power_w - IDLE_W) * fmin(time_s, part->seconds);
        sum.utilization += part->utilization * fmin(time_s, part->seconds);
    }
    return sum;
}

static time_span run_of(const scenario *test) {
    time_span run = {START_S, START_S};
    for (const stretch *part = test->program; part->seconds > 0; part++) run.to_s += part->seconds;
    return run;
}

static energy_log record(const scenario *test, uint64_t seed, energy_sample *samples) {
    random_stream random = random_open(seed, 0);
    double offset_s = random_between(&random, 0, test->step_s), first_s = random_between(&random, 0, 0.07),
           before_w = IDLE_W;
    size_t count = 0;
    do {
        double now_s = first_s + (double)count * WORKING_SAMPLE_PERIOD_S + random_between(&random, 0, 0.004);
        double read_s = floor((now_s - offset_s) / test->step_s) * test->step_s + offset_s;
        stretch totals = totals_at(test, read_s);
        energy_sample sample = {now_s, totals.power_w, UNKNOWN};
        if (test->averaging_s > 0) {
            double power_w =
                (totals.power_w - totals_at(test, read_s - test->averaging_s).power_w) / test->averaging_s;
            sample.energy_j = count ? samples[count - 1].energy_j +
                                          (now_s - samples[count - 1].time_s) * (power_w + before_w) / 2
                                    : 0;
            before_w = power_w;
        }
        if (test->utilization_s > 0 && count % 2)
            sample.utilization =
                (totals.utilization - totals_at(test, read_s - test->utilization_s).utilization) /
                test->utilization_s;
        samples[count++] = sample;
    } while (samples[count - 1].time_s < run_of(test).to_s + working_tail_s(test->averaging_s));
    return (energy_log){samples, count, test->averaging_s};
}

/* The worst relative error in the power over many timings of the readings. */
static double worst_error(const scenario *test, double true_w, bool whole_run) {
    static energy_sample samples[MAX_SAMPLES];
    double worst = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        energy_log log = record(test, seed, samples);
        time_span working;
        assert_true(working_find(&log, run_of(test), &working));
        double power_w = whole_run ? whole_run_power_w(&log, run_of(test)) : working_power_w(&log, working);
        worst = fmax(worst, known_or(fabs(power_w / true_w - 1), INFINITY));
    }
    print_message("worst error %.2f%%\n", 100 * worst);
    return worst;
}

static void a_counter_in_steps_gives_a_short_runs_power(void **state) {
    (void)state;
    for (int step_ms = 20; step_ms <= 100; step_ms += 40)
        assert_true(worst_error(&(scenario){{{2, 200, 1}}, step_ms / 1e3, 0, 0.2}, 200, false) < 0.015);
}

static void loading_and_saving_are_left_out(void **state) {
    (void)state;
    for (int tells = 0; tells < 3; tells++) {
        scenario test = {{{3, IDLE_W, 0}, {2.5, 200, 1}, {2, IDLE_W, 0}}, 0.1, 0, tells * 0.5};
        assert_true(worst_error(&test, 200, false) < 0.015);
    }
}

static void holding_a_card_open_is_not_work(void **state) {
    (void)state;
    scenario test = {{{20, 75, 0}, {3, 110, 1}, {4, 75, 0}}, 0.1, 0, 0.2};
    assert_true(worst_error(&test, 110, false) < 0.03);
}

static void averaged_power_is_read_once_it_has_settled(void **state) {
    (void)state;
    assert_true(worst_error(&(scenario){{{1, IDLE_W, 0}, {3, 250, 1}, {0.5, IDLE_W, 0}}, 0.1, 1, 0.2}, 250,
                            false) < 0.01);
    assert_true(worst_error(&(scenario){{{2.2, 250, 1}}, 0.1, 1, 0}, 250, false) < 0.01);
}

static void gaps_within_the_work_count(void **state) {
    (void)state;
    scenario test = {{{1, IDLE_W, 0}, {8, 200, 1}, {20, IDLE_W, 0}, {12, 200, 1}}, 0.1, 0, 0.2};
    assert_true(worst_error(&test, (200 + IDLE_W) / 2, false) < 0.03);
}

static void a_warm_up_before_a_long_pause_is_left_out(void **state) {
    (void)state;
    for (int tells = 0; tells < 3; tells++) {
        scenario test = {
            {{0.4, 280, 1}, {4, IDLE_W, 0}, {4, 250, 1}, {3, IDLE_W, 0}, {0.2, 280, 1}}, 0.1, 0, tells * 0.3};
        assert_true(worst_error(&test, 250, false) < 0.015);
    }
}

static void a_brief_burst_does_not_hide_gentler_work(void **state) {
    (void)state;
    scenario test = {{{0.5, 400, 1}, {20, 90, 1}}, 0.1, 0, 0};
    assert_true(worst_error(&test, (0.5 * 400 + 20 * 90) / 20.5, false) < 0.08);
}

static void a_whole_run_has_all_its_energy(void **state) {
    (void)state;
    for (int averages = 0; averages < 2; averages++) {
        scenario test = {{{1, IDLE_W, 0}, {2, 240, 1}}, 0.1, averages, 0.2};
        assert_true(worst_error(&test, (IDLE_W + 2 * 240) / 3, true) < 0.025);
    }
}

static void too_little_work_gives_no_figure(void **state) {
    (void)state;
    static energy_sample samples[MAX_SAMPLES];
    time_span working;
    scenario brief = {{{1, 250, 1}}, 0.1, 1, 0.2}, idle = {{{3, IDLE_W, 0}}, 0.02, 0, 0.2};
    energy_log log = record(&brief, 1, samples);
    assert_true(working_find(&log, run_of(&brief), &working));
    assert_false(is_known(working_power_w(&log, working)));
    log = record(&idle, 1, samples);
    assert_false(working_find(&log, run_of(&idle), &working));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_counter_in_steps_gives_a_short_runs_power),
                                       cmocka_unit_test(loading_and_saving_are_left_out),
                                       cmocka_unit_test(holding_a_card_open_is_not_work),
                                       cmocka_unit_test(averaged_power_is_read_once_it_has_settled),
                                       cmocka_unit_test(gaps_within_the_work_count),
                                       cmocka_unit_test(a_warm_up_before_a_long_pause_is_left_out),
                                       cmocka_unit_test(a_brief_burst_does_not_hide_gentler_work),
                                       cmocka_unit_test(a_whole_run_has_all_its_energy),
                                       cmocka_unit_test(too_little_work_gives_no_figure)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The search on made-up cards, whose equations are on purpose not those of its own model. */
#include "check.h"

#include "base/random.h"
#include "tune/belief.h"
#include "tune/ridge.h"
#include "tune/search.h"

#include <stdlib.h>

enum { CAPS = 6, CLOCKS = 60, MAX_CANDIDATES = 4 * CAPS * CLOCKS, MAX_TRIALS = 80 };
static const double TOP_MHZ = 1800, STEP_MHZ = 20, TOP_W = 300, TOP_MEMORY_MHZ = 9000;

typedef struct {
    double knee_mhz, core_share, load; /* the share of the time, and a factor on the power */
    bool has_caps, has_clocks, has_memory;
    double fails_below_mhz, noise;
    int count;
} test_card;

typedef struct {
    test_card card;
    gpu_limits candidates[MAX_CANDIDATES];
    search_trial trials[MAX_TRIALS];
    search_request request;
} test_run;

static const test_card PLAIN = {1200, 0.9, 1, .has_caps = true, .has_clocks = true, .count = 1};
static const tune_objective EFFICIENCY = {OBJECTIVE_EFFICIENCY, 0, false, 0};

static search_trial run_card(const test_card *card, gpu_limits setting) {
    double memory = known_or(setting.memory_mhz / TOP_MEMORY_MHZ, 1), watts;
    double mhz = known_or(setting.core_mhz, TOP_MHZ) + STEP_MHZ;
    do {
        mhz -= STEP_MHZ;
        watts =
            card->load * (50 + 50 * memory + 0.06 * mhz + 0.006 * pow(fmax(0, mhz - card->knee_mhz), 1.5));
    } while (watts > known_or(setting.cap_w, TOP_W) && mhz > 200);
    if (mhz < card->fails_below_mhz) return (search_trial){setting, true, UNKNOWN, UNKNOWN, UNKNOWN};
    double seconds = card->core_share * TOP_MHZ / mhz + (1 - card->core_share) / memory;
    return (search_trial){setting, false, card->count * watts, 40 / seconds, 150};
}

static void begin(test_run *run, test_card card, tune_objective objective, int budget) {
    static const double MEMORY_MHZ[] = {NAN, 5000, 800, 400};
    int count = 0;
    for (int memory = 0; memory < (card.has_memory ? COUNT_OF(MEMORY_MHZ) : 1); memory++)
        for (int cap = 0; cap < (card.has_caps ? CAPS : 1); cap++)
            for (int core = 0; core < (card.has_clocks ? CLOCKS : 1); core++)
                run->candidates[count++] =
                    (gpu_limits){cap ? TOP_W - 30 * cap : UNKNOWN, core ? TOP_MHZ - STEP_MHZ * core : UNKNOWN,
                                 MEMORY_MHZ[memory]};
    run->card = card;
    run->request = (search_request){.candidates = run->candidates,
                                    .candidate_count = count,
                                    .top = {TOP_W, TOP_MHZ, TOP_MEMORY_MHZ},
                                    .card_count = card.count,
                                    .objective = objective,
                                    .budget = budget,
                                    .trials = run->trials};
}

static test_run *finish(test_run *run) {
    random_stream random = random_open(1, 0);
    for (int next;;) {
        assert_true(search_next(&run->request, &next, NULL));
        if (next < 0) return run;
        assert_in_range(run->request.trial_count, 0, run->request.budget - 1);
        search_trial trial = run_card(&run->card, run->candidates[next]);
        trial.throughput *= 1 + run->card.noise * random_normal(&random);
        for (int i = 0; i < run->request.trial_count; i++)
            assert_false(limits_are_same(run->trials[i].setting, trial.setting));
        run->trials[run->request.trial_count++] = trial;
    }
}

static test_run *search(test_card card, tune_objective objective, int budget) {
    static test_run run;
    begin(&run, card, objective, budget);
    return finish(&run);
}

static double merit_of(const test_run *run, search_trial trial) {
    const tune_objective *objective = &run->request.objective;
    if (trial.failed ||
        !objective_allows(objective, trial.throughput, run_card(&run->card, NO_LIMITS).throughput))
        return 0;
    return objective_merit(objective, objective_power_w(objective, trial.power_w, trial.host_w),
                           trial.throughput);
}

/* The trial that measured best. */
static gpu_limits choice_of(const test_run *run) {
    const search_trial *best = run->trials;
    for (int i = 0; i < run->request.trial_count; i++)
        if (merit_of(run, run->trials[i]) > merit_of(run, *best)) best = &run->trials[i];
    return best->setting;
}

static double shortfall_of(const test_run *run) {
    double most = 0;
    for (int i = 0; i < run->request.candidate_count; i++)
        most = fmax(most, merit_of(run, run_card(&run->card, run->candidates[i])));
    return 1 - merit_of(run, run_card(&run->card, choice_of(run))) / most;
}

TEST(it_begins_at_the_reference_and_finds_any_knee) {
    for (test_card card = PLAIN; card.knee_mhz < 1700; card.knee_mhz += 150) {
        test_run *run = search(card, EFFICIENCY, 8);
        assert_int_equal(run->request.trial_count, 8);
        assert_true(limits_are_none(run->trials[0].setting));
        assert_near(shortfall_of(run), 0, 0.005);
    }
}

TEST(it_follows_each_objective) {
    static const tune_objective OBJECTIVES[] = {{OBJECTIVE_ENERGY_DELAY, 0, false, 0},
                                                {OBJECTIVE_SLOWDOWN, 0.05, false, 0},
                                                {OBJECTIVE_EFFICIENCY, 0, false, 400},
                                                {OBJECTIVE_EFFICIENCY, 0, true, 0}};
    for (int i = 0; i < COUNT_OF(OBJECTIVES); i++)
        assert_near(shortfall_of(search(PLAIN, OBJECTIVES[i], 6)), 0, 0.004);
}

TEST(it_lowers_the_memory_clock_only_where_that_pays) {
    test_card card = PLAIN;
    card.has_memory = true;
    card.core_share = 0.97;
    test_run *run = search(card, EFFICIENCY, 8);
    assert_true(is_known(choice_of(run).memory_mhz));
    assert_near(shortfall_of(run), 0, 0.01);
    card.core_share = 0.3;
    run = search(card, EFFICIENCY, 8);
    assert_near(shortfall_of(run), 0, 0.01);
    for (int i = 0; i < run->request.trial_count; i++) assert_false(run->trials[i].setting.memory_mhz < 5000);
}

TEST(it_tunes_by_caps_alone_on_one_card_or_several) {
    test_card card = PLAIN;
    card.has_clocks = false;
    for (card.count = 1; card.count <= 4; card.count += 3)
        assert_near(shortfall_of(search(card, (tune_objective){OBJECTIVE_SLOWDOWN, 0.1, false, 0}, 3)), 0,
                    0.001);
}

TEST(it_spends_nothing_on_caps_that_cannot_bind) {
    test_card card = PLAIN;
    card.load = 0.2;
    card.noise = 0.01;
    test_run *run = search(card, EFFICIENCY, 12);
    for (int i = 0; i < run->request.trial_count; i++) assert_false(is_known(run->trials[i].setting.cap_w));
    card.has_clocks = false;
    assert_in_range(search(card, EFFICIENCY, CAPS)->request.trial_count, 1, 2);
}

TEST(it_backs_away_from_failures) {
    test_card card = PLAIN;
    card.fails_below_mhz = 1400;
    test_run *run = search(card, EFFICIENCY, 10);
    int failures = 0;
    for (int i = 0; i < run->request.trial_count; i++) failures += run->trials[i].failed;
    assert_in_range(failures, 1, 5);
    assert_near(shortfall_of(run), 0, 0.02);
}

TEST(it_goes_on_when_everything_fails) {
    test_card card = PLAIN;
    card.fails_below_mhz = INFINITY;
    assert_int_equal(search(card, (tune_objective){OBJECTIVE_SLOWDOWN, 0.1, true, 0}, 5)->request.trial_count,
                     5);
}

TEST(it_uses_the_latest_of_very_many_trials) {
    static test_run run;
    begin(&run, PLAIN, EFFICIENCY, MAX_TRIALS);
    run.trials[run.request.trial_count++] = run_card(&PLAIN, NO_LIMITS);
    while (run.request.trial_count < MAX_TRIALS - 4) {
        gpu_limits idle_cap = {TOP_W + run.request.trial_count, UNKNOWN, UNKNOWN};
        run.trials[run.request.trial_count++] = run_card(&PLAIN, idle_cap);
    }
    assert_near(shortfall_of(finish(&run)), 0, 0.005);
}

TEST(a_resumed_search_goes_the_same_way) {
    test_run *run = search(PLAIN, EFFICIENCY, 6);
    for (int next; --run->request.trial_count >= 0;) {
        assert_true(search_next(&run->request, &next, NULL));
        assert_true(limits_are_same(run->candidates[next], run->trials[run->request.trial_count].setting));
    }
}

/* The mean of the guesses after the run's trials, as logarithms. */
static belief_figures expected_at(const test_run *run, gpu_limits setting) {
    belief *known = belief_create(&run->request);
    assert_non_null(known);
    belief_outlook outlook;
    belief_predict(known, setting, &outlook);
    belief_figures mean = {0, 0};
    for (int g = 0; g < BELIEF_GUESSES; g++) {
        mean.power += belief_weights(known)[g] * outlook.guesses[g].power;
        mean.throughput += belief_weights(known)[g] * outlook.guesses[g].throughput;
    }
    free(known);
    return mean;
}

static test_run *try_four_clocks(tune_objective objective) {
    static test_run run;
    begin(&run, PLAIN, objective, MAX_TRIALS);
    for (int i = 0; i < 4; i++)
        run.trials[run.request.trial_count++] = run_card(&PLAIN, run.candidates[15 * i]);
    return &run;
}

TEST(predictions_count_the_hosts_power) {
    gpu_limits untried = {UNKNOWN, 600, UNKNOWN};
    test_run *run = try_four_clocks((tune_objective){OBJECTIVE_EFFICIENCY, 0, true, 0});
    search_trial truth = run_card(&PLAIN, untried);
    assert_near(expected_at(run, untried).power, log(truth.power_w + truth.host_w), 0.05);
}

TEST(predictions_follow_a_trial_that_leaves_the_equations) {
    test_run *run = try_four_clocks(EFFICIENCY);
    search_trial *odd = &run->trials[2];
    odd->power_w *= 1.15;
    odd->throughput *= 0.9;
    belief_figures expected = expected_at(run, odd->setting);
    assert_near(expected.power, log(odd->power_w), 0.02);
    assert_near(expected.throughput, log(odd->throughput), 0.02);
}

TEST(the_ridge_method_recovers_its_own_model) {
    ridge_sample line[91];
    for (int i = 0; i < COUNT_OF(line); i++) {
        double mhz = 1500 - 10 * i, voltage = 1 + 0.0008 * fmax(0, mhz - 1130);
        line[i] = (ridge_sample){mhz, 60 * (1 + 0.0007 * (mhz - 600) * square(voltage)), (int)mhz};
    }
    double ridge_mhz;
    int ids[RIDGE_MAX_TRIALS];
    assert_int_equal(ridge_choose(line, COUNT_OF(line), 3, &ridge_mhz, ids), 3);
    assert_near(ridge_mhz, 1130, 0);
    assert_memory_equal(ids, ((int[]){1020, 1130, 1240}), 3 * sizeof *ids);
    assert_int_equal(ridge_choose(line, COUNT_OF(line), 50, &ridge_mhz, ids), RIDGE_MAX_TRIALS);
    assert_int_equal(ridge_choose(line, 3, 8, &ridge_mhz, ids), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_begins_at_the_reference_and_finds_any_knee),
        cmocka_unit_test(it_follows_each_objective),
        cmocka_unit_test(it_lowers_the_memory_clock_only_where_that_pays),
        cmocka_unit_test(it_tunes_by_caps_alone_on_one_card_or_several),
        cmocka_unit_test(it_spends_nothing_on_caps_that_cannot_bind),
        cmocka_unit_test(it_backs_away_from_failures),
        cmocka_unit_test(it_goes_on_when_everything_fails),
        cmocka_unit_test(it_uses_the_latest_of_very_many_trials),
        cmocka_unit_test(a_resumed_search_goes_the_same_way),
        cmocka_unit_test(predictions_count_the_hosts_power),
        cmocka_unit_test(predictions_follow_a_trial_that_leaves_the_equations),
        cmocka_unit_test(the_ridge_method_recovers_its_own_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The experiment of --measure, on made-up runs whose true saving is known. */
#include "check.h"

#include "govern/alternation.h"

static const double FPS = 60, STEP_S = 0.1, SAVING = 0.2;
enum { LAG_STEPS = 15, RUNS = 400 };

typedef double load_shape(double time_s);

typedef struct {
    alternation plan;
    run_reading now;
    random_stream noise;
    load_shape *load_w;
    double saving, noise_w;
    uint32_t limited; /* a bit for each recent step */
} world;

static double steady(double time_s) { return 200 + 0 * time_s; }
static double drifting(double time_s) { return 150 + time_s; }
static double in_step_with_pairs(double time_s) { return 200 + 30 * sin(2 * M_PI * time_s / 9.4); }
static double in_step_with_two_pairs(double time_s) { return in_step_with_pairs(time_s / 2); }

static world make_world(uint64_t seed, load_shape *load_w, double saving, double noise_w) {
    world made = {.now = {.time_s = 1, .card_count = 1},
                  .noise = random_open(seed, 1),
                  .load_w = load_w,
                  .saving = saving,
                  .noise_w = noise_w};
    alternation_init(&made.plan, FPS, seed);
    return made;
}

/* A switch shows in the energy 1.5 s later, and nothing is saved for the first 7.5 s. */
static void pass(world *run, double seconds, bool rendering) {
    run_reading *now = &run->now;
    for (long step = lround(seconds / STEP_S); step > 0; step--) {
        run->limited = run->limited << 1U | alternation_wants_limiter(&run->plan);
        bool saves = !(run->limited >> LAG_STEPS & 1U) && now->time_s > 8.5;
        double power_w = run->load_w(now->time_s) * (1 - saves * run->saving);
        now->cards[0].read_s = now->time_s += STEP_S;
        now->cards[0].energy_j +=
            STEP_S * (rendering ? power_w + run->noise_w * random_normal(&run->noise) : 20);
        if (rendering) {
            now->frames.frames += lround(FPS * STEP_S);
            now->frames.late_frames += saves;
            now->frames.last_start_s = now->frames.last_end_s = now->time_s;
        }
        alternation_step(&run->plan, now);
    }
}

static measured_saving saving_of(const world *run) { return period_pairs_saving(&run->plan.result.pairs); }

TEST(learning_and_settling_are_left_out) {
    world run = make_world(1, steady, SAVING, 0);
    pass(&run, 100, true);
    const counted_period *sides = run.plan.result.pairs.sides;
    assert_near(saving_of(&run).saving, SAVING, 1e-9);
    assert_near(sides[SIDE_GOVERNED].power_w, 160, 1e-6);
    assert_near(sides[SIDE_LIMITER].fps, FPS, 1e-6);
    assert_int_equal(sides[SIDE_LIMITER].late_frames, 0);
    assert_int_equal(6 * sides[SIDE_GOVERNED].late_frames, sides[SIDE_GOVERNED].frames);
}

TEST(the_interval_covers_the_truth_whatever_the_load_does) {
    load_shape *const LOADS[] = {steady, drifting, in_step_with_pairs, in_step_with_two_pairs};
    for (int i = 0; i < 2 * COUNT_OF(LOADS); i++) {
        double truth = i % 2 ? SAVING : 0, bias = 0, width = 0;
        int covered = 0;
        for (int seed = 0; seed < RUNS; seed++) {
            world run = make_world(seed, LOADS[i / 2], truth, 20);
            pass(&run, 120, true);
            measured_saving found = saving_of(&run);
            covered += found.low <= truth && truth <= found.high;
            bias += (found.saving - truth) / RUNS;
            width += (found.high - found.low) / RUNS;
        }
        assert_in_range(covered, 368, 394);
        assert_near(bias, 0, 0.006);
        assert_true(width < 0.3);
    }
}

TEST(a_run_needs_as_long_as_it_says) {
    for (int seed = 0; seed < 50; seed++) {
        world run = make_world(seed, steady, SAVING, 0);
        pass(&run, 30, true);
        assert_false(is_known(saving_of(&run).saving));
        pass(&run, alternation_needs_s(FPS, FEWEST_PAIRS) - 30, true);
        assert_true(is_known(saving_of(&run).low));
    }
}

TEST(a_pause_spoils_no_pair_wherever_it_falls) {
    for (int step = 0; step < 100; step++) {
        world run = make_world(7, steady, SAVING, 0);
        pass(&run, 20 + step * STEP_S, true);
        pass(&run, 2, false);
        assert_string_equal(alternation_activity(&run.plan), "waiting");
        pass(&run, 40, true);
        assert_int_equal(run.plan.result.pairs_left_out, 1);
        assert_near(saving_of(&run).saving, SAVING, 1e-9);
    }
}

TEST(signals_new_cards_and_failed_cards_end_the_pair) {
    world run = make_world(3, steady, SAVING, 0);
    pass(&run, 10, true);
    run.now.hands_off = true;
    pass(&run, 20, true);
    run.now.hands_off = false;
    pass(&run, 1, true);
    assert_string_equal(alternation_activity(&run.plan), "settling");
    run.now.setup++;
    pass(&run, 7, true);
    assert_string_equal(alternation_activity(&run.plan), "learning");
    pass(&run, 3, true);
    run.now.cards[0].energy_j = UNKNOWN;
    pass(&run, 30, true);
    assert_int_equal(run.plan.result.pairs_left_out, 3);
    assert_int_equal(run.plan.result.pairs.count, 0);
    assert_true(run.plan.result.unmetered);
    assert_false(alternation_wants_limiter(&run.plan));
}

/* The limiter draws 300 W for 50 fps, and PART 200 W for 40. The second card is read once a second. */
TEST(energy_counts_by_the_frame_and_each_card_by_its_own_clock) {
    alternation plan;
    alternation_init(&plan, FPS, 5);
    run_reading now = {.card_count = 2};
    double second_card_j = 0;
    for (int step = 1; step <= 1000; step++) {
        bool limits = alternation_wants_limiter(&plan);
        now.cards[0].read_s = now.frames.last_start_s = now.frames.last_end_s = now.time_s = step * STEP_S;
        now.cards[0].energy_j += STEP_S * (limits ? 200 : 100);
        now.frames.frames += limits ? 5 : 4;
        second_card_j += STEP_S * 100;
        if (step % 10 == 0) {
            now.cards[1].read_s = now.time_s;
            now.cards[1].energy_j = second_card_j;
        }
        alternation_step(&plan, &now);
    }
    assert_near(plan.result.pairs.sides[SIDE_LIMITER].power_w, 300, 1e-6);
    assert_near(period_pairs_saving(&plan.result.pairs).saving, 1 - (200.0 / 40) / (300.0 / 50), 1e-9);
}

TEST(a_card_that_joins_ends_the_pair) {
    world run = make_world(3, steady, SAVING, 0);
    pass(&run, 12, true);
    run.now.card_count++;
    pass(&run, STEP_S, true);
    assert_int_equal(run.plan.result.pairs_left_out, 1);
}

static double stuck(double time_s) { return 0 * time_s; }

TEST(a_counter_that_stands_still_gives_no_pair) {
    world run = make_world(3, stuck, SAVING, 0);
    pass(&run, 40, true);
    assert_int_equal(run.plan.result.pairs.count, 0);
    assert_true(run.plan.result.pairs_left_out > 0);
}

TEST(at_a_low_rate_settling_lasts_three_frames) {
    world run = make_world(3, steady, SAVING, 0);
    alternation_init(&run.plan, 0.5, 3);
    pass(&run, 8 + 5.5, true);
    assert_string_equal(alternation_activity(&run.plan), "settling");
    pass(&run, 1, true);
    assert_string_not_equal(alternation_activity(&run.plan), "settling");
}

static measured_saving saving_from(const double (*power_w)[SIDES], int count) {
    period_pairs pairs = {0};
    for (int i = 0; i < count; i++)
        period_pairs_add(&pairs,
                         (counted_period[]){{3, power_w[i][0], 50, 150, 0}, {3, power_w[i][1], 50, 150, 0}});
    return period_pairs_saving(&pairs);
}

TEST(a_steady_limiter_gives_students_interval_and_a_wild_one_gives_none) {
    measured_saving found = saving_from((const double[][SIDES]){{70, 100}, {80, 100}, {90, 100}}, 3);
    assert_near(found.low, 0.2 - 4.302653 * 0.1 / sqrt(3), 1e-6);
    assert_near(found.high, 0.2 + 4.302653 * 0.1 / sqrt(3), 1e-6);
    found = saving_from((const double[][SIDES]){{70, 30}, {80, 300}, {90, 100}}, 3);
    assert_false(is_known(found.low) || is_known(found.high));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(learning_and_settling_are_left_out),
        cmocka_unit_test(the_interval_covers_the_truth_whatever_the_load_does),
        cmocka_unit_test(a_run_needs_as_long_as_it_says),
        cmocka_unit_test(a_pause_spoils_no_pair_wherever_it_falls),
        cmocka_unit_test(signals_new_cards_and_failed_cards_end_the_pair),
        cmocka_unit_test(energy_counts_by_the_frame_and_each_card_by_its_own_clock),
        cmocka_unit_test(a_card_that_joins_ends_the_pair),
        cmocka_unit_test(a_counter_that_stands_still_gives_no_pair),
        cmocka_unit_test(at_a_low_rate_settling_lasts_three_frames),
        cmocka_unit_test(a_steady_limiter_gives_students_interval_and_a_wild_one_gives_none)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

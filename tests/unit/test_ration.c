/* The rationing, on simulated cards. */
#include "check.h"
#include "machine.h"

static rationed_machine machine;
static machine_card *const cards = machine.cards;

static void start(double budget_w, knob_kind knob, const char *const *names) {
    machine_free(&machine);
    machine = (rationed_machine){.limits.budget_w = budget_w};
    for (; *names; names++) assert_true(machine_add(&machine, *names, knob, 1, NULL));
}

#define START(budget_w, knob, ...) start(budget_w, knob, (const char *[]){__VA_ARGS__, NULL})

/* No second is more than 2% over, and little is left unspent. */
static machine_score assert_budget_held(double settling_s) {
    machine_run(&machine, settling_s);
    machine_score score = machine_run(&machine, 40);
    assert_near(score.worst_second_w / machine.limits.budget_w, 0.99, 0.03);
    assert_near(score.mean_w / machine.limits.budget_w, 0.98, 0.025);
    return score;
}

TEST(unlike_cards_get_nearly_the_most_that_a_budget_can_buy) {
    const knob_kind knobs[] = {KNOB_CEILING, KNOB_CAP};
    for (int i = 0; i < COUNT_OF(knobs); i++) {
        START(650, knobs[i], "h100", "a100", "v100", "v100s");
        machine_score score = assert_budget_held(3);
        assert_true(score.speed > 0.97 * machine_best_speed(&machine));
        assert_true(score.writes_per_card_s < 0.5);
        assert_int_equal(cards[0].ration.cause, HELD_BY_BUDGET);
        assert_false(machine.plan.unmet);
    }
}

TEST(limits_that_do_not_bind_impose_nothing) {
    START(700, KNOB_CEILING, "rtx3090", "rtx4080");
    machine.limits.max_temperature_c = 85;
    cards[0].duty = 0;
    assert_near(machine_run(&machine, 100).writes_per_card_s, 0, 0);
    cards[0].duty = 1;
    assert_near(machine_run(&machine, 60).writes_per_card_s, 0, 0);
}

TEST(lifted_limits_are_let_go) {
    START(400, KNOB_CEILING, "rtx3090", "rtx4080");
    machine.limits.max_temperature_c = 52;
    machine_run(&machine, 20);
    machine.limits = (power_limits){0};
    machine_run(&machine, 1.6);
    for (int i = 0; i < machine.count; i++) assert_false(is_known(cards[i].ration.imposed));
}

TEST(weight_shifts_the_watts) {
    START(320, KNOB_CEILING, "rtx4080", "rtx4080");
    assert_budget_held(3);
    assert_near(cards[0].power_w / cards[1].power_w, 1, 0.2);
    cards[1].ration.weight = 3;
    assert_budget_held(0);
    assert_true(cards[1].power_w > 1.4 * cards[0].power_w);
}

TEST(what_a_card_does_not_use_goes_to_the_others) {
    START(340, KNOB_CEILING, "rtx4080", "rtx4080");
    cards[0].ration.wanted = 1100;
    assert_budget_held(3);
    assert_true(cards[1].power_w > 205);
    cards[0].ration.wanted = UNKNOWN;
    cards[0].duty = 0.3;
    assert_budget_held(4);
    assert_true(cards[1].power_w > 205);
}

TEST(a_step_in_load_or_a_new_card_is_met_within_two_seconds) {
    START(700, KNOB_CEILING, "h100", "rtx4080", "rtx3090");
    cards[0].duty = 0;
    cards[2].absent = true;
    machine_run(&machine, 20);
    assert_false(is_known(cards[1].ration.imposed));
    cards[0].duty = 1;
    assert_near(machine_run(&machine, 20).last_over_s, 1, 1);
    cards[2].absent = false;
    assert_near(machine_run(&machine, 20).last_over_s, 1, 1);
    cards[0].absent = true;
    machine_run(&machine, 8);
    assert_false(is_known(cards[1].ration.imposed));
}

TEST(a_load_that_comes_in_bursts_is_held_in_its_heaviest_seconds) {
    START(700, KNOB_CEILING, "h100", "h100");
    double worst_w = 0;
    for (int burst = 0; burst < 30; burst++) {
        cards[0].duty = 0;
        machine_run(&machine, 0.8);
        cards[0].duty = 1;
        machine_score score = machine_run(&machine, 1.2);
        if (burst > 2) worst_w = fmax(worst_w, score.worst_second_w);
    }
    assert_near(worst_w / 700, 0.97, 0.05);
}

/* Tells a card's readings at full clock and utilization, `apart_s` apart. Returns how much the curve holds.
 */
static double evidence_s(const double *watts, int count, double apart_s) {
    static card_appetite card;
    appetite_init(&card, &(card_facts){.max_mhz = 2000, .rated_w = 300, .idle_w = 25});
    for (int i = 0; i < count; i++) {
        double now_s = 10 + i * apart_s;
        appetite_observe_report(&card, &(card_report){now_s, 2000, 1, watts[i], now_s - apart_s, now_s, 50});
    }
    return power_model_evidence_s(&card.power, 1, 1);
}

TEST(the_curve_learns_nothing_from_a_stutter_or_from_a_span_that_was_not_watched) {
    const double steady_w[] = {250, 252, 249, 251}, stutter_w[] = {250, 25, 140, 370};
    assert_true(evidence_s(steady_w, COUNT_OF(steady_w), 0.125) > 0);
    assert_near(evidence_s(stutter_w, COUNT_OF(stutter_w), 0.125), 0, 0);
    assert_near(evidence_s(steady_w, COUNT_OF(steady_w), 0.75), 0, 0);
}

/* Unlike a simulated card's, these readings never waver, so no cut shakes a division up. */
static void run_steadily(ration_plan *plan, ration_card *const pair[2], double budget_w, double seconds) {
    const double tick_s = 0.2;
    for (long tick = lround(seconds / tick_s); tick > 0; tick--) {
        double before_s = plan->divided_s, now_s = before_s + tick_s;
        for (int i = 0; i < 2; i++) {
            double mhz = known_or(pair[i]->imposed, 2000), power_w = 60 + 200 * pow(mhz / 2000, 3);
            appetite_observe_setting(&pair[i]->appetite, before_s, pair[i]->imposed);
            appetite_observe_report(&pair[i]->appetite,
                                    &(card_report){now_s, mhz, 1, power_w, before_s, now_s, 50});
        }
        ration_divide(plan, pair, 2, (power_limits){.budget_w = budget_w}, now_s);
    }
}

TEST(a_small_gain_is_taken_in_the_end_and_costs_no_more_watts) {
    static ration_card first, second;
    ration_card *const pair[] = {&first, &second};
    card_facts facts = {{.knob = KNOB_CEILING}, 2000, 260, 20, 0.1};
    for (int mhz = 1100; mhz <= 2000; mhz += 10) facts.ladder.rungs[facts.ladder.count++] = mhz;
    for (int i = 0; i < 2; i++) ration_card_init(pair[i], &facts);
    ration_plan plan = {0};
    run_steadily(&plan, pair, 320, 60);
    assert_near(second.imposed, first.imposed, 20);
    double before_w = first.appetite.present_w + second.appetite.present_w;
    second.weight = 1.35;
    run_steadily(&plan, pair, 320, 30);
    assert_true(second.imposed > first.imposed + 100);
    assert_near(first.appetite.present_w + second.appetite.present_w, before_w - 2, 2);
}

TEST(the_others_make_room_for_a_card_that_cannot_be_set) {
    START(500, KNOB_CEILING, "rtx4080");
    assert_true(machine_add(&machine, "rtx3090", KNOB_NONE, 1, NULL));
    assert_budget_held(3);
    assert_false(is_known(cards[1].ration.imposed));
}

TEST(a_card_with_no_power_reading_is_counted_by_its_rating) {
    START(350, KNOB_CEILING, "rtx4080", "a100");
    cards[0].no_power = true;
    machine_run(&machine, 3);
    assert_near(machine_run(&machine, 30).worst_second_w / 350, 0.95, 0.1);
    assert_true(is_known(cards[0].ration.imposed));
    assert_false(cards[0].ration.appetite.metered);
}

TEST(a_floor_holds_even_if_the_budget_then_cannot_be_met) {
    START(250, KNOB_CEILING, "rtx4080", "rtx4080");
    cards[0].ration.floor = 2500;
    machine_run(&machine, 10);
    machine_score score = machine_run(&machine, 5);
    assert_near(cards[0].ration.imposed, 2525, 25);
    assert_near(cards[1].ration.imposed, cards[1].ladder.rungs[0], 0);
    assert_true(machine.plan.unmet);
    assert_near(machine.plan.least_w / score.mean_w, 1, 0.02);
    cards[0].ration.floor = UNKNOWN;
    assert_budget_held(8);
    assert_false(machine.plan.unmet);
}

TEST(heat_is_met_from_below_on_each_card_that_reports_it) {
    START(0, KNOB_CEILING, "rtx3090", "a100", "rtx4080");
    machine.limits.max_temperature_c = 62;
    cards[2].no_temperature = true;
    assert_true(machine_run(&machine, 240).writes_per_card_s < 0.3);
    assert_near(cards[0].hottest_c, 61, 1);
    assert_near(cards[0].card->temperature_c, 60.5, 1.5);
    assert_int_equal(cards[0].ration.cause, HELD_BY_HEAT);
    assert_false(cards[0].ration.too_hot);
    assert_true(cards[1].speed > 0.99 && cards[2].speed > 0.99);
    machine.limits.max_temperature_c = 40;
    machine_run(&machine, 30);
    assert_true(cards[0].ration.too_hot);
}

TEST(what_a_hot_card_may_not_draw_goes_to_the_cool_one) {
    START(380, KNOB_CEILING, "rtx4080", "rtx4080");
    machine.limits.max_temperature_c = 70;
    cards[0].card->profile.heating_c_per_w *= 2;
    machine_run(&machine, 150);
    machine_score score = machine_run(&machine, 40);
    assert_near(score.mean_w / 380, 0.97, 0.035);
    assert_true(score.worst_second_w < 1.02 * 380 && cards[0].hottest_c < 70);
    assert_int_equal(cards[1].ration.cause, HELD_BY_BUDGET);
    assert_true(cards[1].power_w > 220);
}

/* Two like cards whose speed is their clock; the first is kept to 900 MHz. Returns the frame's GPU time. */
static double play_frame(controller *control, const control_decision *decision, double ready_s,
                         double now_s) {
    frame_report frame = {.ready_s = ready_s, .start_s = now_s, .timed_by_card = true};
    for (int i = 0; i < 2; i++) {
        double mhz = fmin(decision->setting[i], i == 0 ? 900 : 2000), clock = mhz / 2000;
        frame.share[i] = decision->share[i];
        frame.seconds[i] = 0.026 * frame.share[i] / clock;
        double duty = fmin(1, frame.seconds[i] / 0.02), power_w = 20 + duty * (40 + 200 * pow(clock, 3));
        controller_observe_setting(control, i, now_s, mhz);
        controller_observe_card(control, i,
                                &(card_report){now_s, mhz, duty, power_w, now_s - 0.02, now_s, 50});
    }
    frame.end_s = now_s + frame_gpu_s(&frame, 2);
    controller_observe_frame(control, &frame);
    return frame.end_s - now_s;
}

TEST(a_frame_plan_counts_on_no_more_than_is_imposed) {
    card_facts facts = {{.knob = KNOB_CEILING}, 2000, 260, 20, 0.1};
    for (int mhz = 500; mhz <= 2000; mhz += 25) facts.ladder.rungs[facts.ladder.count++] = mhz;
    controller *control = controller_create(&(controller_config){.policy = POLICY_PART, .fps = 50});
    for (int i = 0; i < 2; i++) controller_add_card(control, &facts, NULL);
    controller_set_imposed(control, 0, 900);
    control_decision decision;
    int late = 0;
    double ready_s = 0, now_s = 0;
    for (int frame = 0; frame < 1500; frame++) {
        controller_decide(control, now_s, &decision);
        double gpu_s = play_frame(control, &decision, ready_s, now_s);
        ready_s = now_s + gpu_s;
        late += frame > 500 && gpu_s > 0.021;
        now_s += fmax(gpu_s, 0.02);
    }
    controller_destroy(control);
    assert_in_range(late, 0, 10);
    assert_near(decision.share[1], 0.66, 0.03);
    assert_near(decision.setting[1], 1750, 100);
    assert_near(decision.setting[0], 2000, 0); /* so that whoever imposes knows that it would take more */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unlike_cards_get_nearly_the_most_that_a_budget_can_buy),
        cmocka_unit_test(limits_that_do_not_bind_impose_nothing),
        cmocka_unit_test(lifted_limits_are_let_go),
        cmocka_unit_test(weight_shifts_the_watts),
        cmocka_unit_test(what_a_card_does_not_use_goes_to_the_others),
        cmocka_unit_test(a_step_in_load_or_a_new_card_is_met_within_two_seconds),
        cmocka_unit_test(a_load_that_comes_in_bursts_is_held_in_its_heaviest_seconds),
        cmocka_unit_test(the_curve_learns_nothing_from_a_stutter_or_from_a_span_that_was_not_watched),
        cmocka_unit_test(a_small_gain_is_taken_in_the_end_and_costs_no_more_watts),
        cmocka_unit_test(the_others_make_room_for_a_card_that_cannot_be_set),
        cmocka_unit_test(a_card_with_no_power_reading_is_counted_by_its_rating),
        cmocka_unit_test(a_floor_holds_even_if_the_budget_then_cannot_be_met),
        cmocka_unit_test(heat_is_met_from_below_on_each_card_that_reports_it),
        cmocka_unit_test(what_a_hot_card_may_not_draw_goes_to_the_cool_one),
        cmocka_unit_test(a_frame_plan_counts_on_no_more_than_is_imposed),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    machine_free(&machine);
    return failed;
}

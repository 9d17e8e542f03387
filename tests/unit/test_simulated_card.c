/* The simulated card is as slow and blurry as it claims, and the meter and the controller cope with worse. */
#include "check.h"

#include "govern/binding.h"
#include "govern/weights_file.h"
#include "sim/card.h"

static const card_profile PROFILE = {.name = "Test card",
                                     .vendor = "nvidia",
                                     .curve = {1800, 1200, 1, 60, 120, 1},
                                     .speed = 1,
                                     .min_mhz = 300,
                                     .max_mhz = 2100,
                                     .step_mhz = 15,
                                     .cap_min_w = 100,
                                     .cap_default_w = 300,
                                     .cap_max_w = 300,
                                     .idle_w = 20,
                                     .awake_fraction = 0.2,
                                     .delay_s = 0.25,
                                     .power_window_s = 1,
                                     .has_energy_counter = true,
                                     .heating_time_s = 30};
static const double TOP_W = 60 + 120 * 16 / 9.0;

static gpu_sample read_at(sim_card *card, double time_s) {
    gpu_sample sample;
    sim_card_advance(card, time_s, false);
    assert_true(gpu_read(&card->device, READ_ALL, time_s, &sample, NULL));
    return sample;
}

TEST(a_ceiling_acts_after_the_delay_even_within_a_frame_and_reads_back_later_still) {
    sim_card *card = sim_card_create(&PROFILE, &(sim_blur){.stale_clock = true}, 0, 1);
    assert_true(gpu_set_ceiling(&card->device, &card->device.found, 900, NULL));
    sim_card_submit(card, 0.5);
    assert_near(read_at(card, 0.2501).core_mhz, 1800, 0);
    assert_near(read_at(card, 0.36).core_mhz, 900, 0);
    sim_card_advance(card, 10, true);
    assert_near(card->now_s, 0.25 + 0.25 * 2, 1e-9);
    assert_near(card->energy_j, 0.25 * TOP_W + 0.5 * 120, 1e-6);
    gpu_close(&card->device);
}

TEST(counters_move_in_steps_and_power_is_an_average) {
    sim_card *card = sim_card_create(&PROFILE, &(sim_blur){0}, 0, 1);
    sim_card_submit(card, 100);
    int steps = 0;
    double before_j = read_at(card, 0).energy_j;
    for (int ms = 1; ms <= 500; ms++) {
        double energy_j = read_at(card, ms / 1e3).energy_j;
        steps += energy_j != before_j;
        before_j = energy_j;
    }
    assert_int_equal(steps, 5);
    assert_near(read_at(card, 0.55).power_w, (TOP_W + 20) / 2, 0.06 * TOP_W);
    assert_near(read_at(card, 1.2).power_w, TOP_W, 1e-6);
    gpu_close(&card->device);
}

TEST(power_between_frames_depends_on_the_clock_and_heat_adds_to_it) {
    card_profile warming = PROFILE;
    warming.heating_c_per_w = 0.2;
    warming.leakage_per_c = 0.002;
    sim_card *card = sim_card_create(&PROFILE, &(sim_blur){0}, 0, 1),
             *hot = sim_card_create(&warming, &(sim_blur){0}, 0, 1);
    sim_card_submit(card, 0.01);
    sim_card_advance(card, 1, false);
    assert_near(card->energy_j, 20 + (TOP_W - 20) * (0.01 + 0.2 * 0.1), 1e-6);
    sim_card_submit(hot, 1000);
    gpu_sample early = read_at(hot, 2), late = read_at(hot, 200);
    assert_true(late.temperature_c > early.temperature_c + 20 && late.power_w > 1.04 * early.power_w);
    gpu_close(&card->device);
    gpu_close(&hot->device);
}

/* Meters a busy card for 30 s with a faulty counter; returns measured over true energy. */
static double meter_ratio(gpu_meter *meter, double scale, int restart_round) {
    sim_card *card = sim_card_create(&PROFILE, &(sim_blur){0}, 0, 1);
    sim_card_submit(card, 100);
    meter_init(meter);
    for (int round = 0; round <= 300; round++) {
        meter_reading reading;
        sim_card_advance(card, round * METER_PERIOD_S, false);
        for (int i = 0; i < SIM_TICKS && round == restart_round; i++) card->ticks[i].energy_j -= 9e4;
        assert_true(meter_sample(meter, &card->device, card->now_s, &reading, NULL));
        meter->counter_j -= (scale - 1) * TOP_W * METER_PERIOD_S; /* so that the next step looks larger */
    }
    double ratio = meter_energy_j(meter) / card->energy_j;
    gpu_close(&card->device);
    return ratio;
}

TEST(the_meter_rides_out_a_counter_that_restarts_and_drops_one_that_runs_fast) {
    gpu_meter meter;
    assert_near(meter_ratio(&meter, 1, 150), 1, 0.005);
    assert_string_equal(meter_energy_source(&meter), "counter");
    assert_near(meter_ratio(&meter, 1.75, -1), 1, 0.03);
    assert_string_equal(meter_energy_source(&meter), "power");
}

static double wild(random_stream *chance, double usual) {
    const double values[] = {UNKNOWN, 0, usual * 1e-4, usual * 30, usual * 2 * random_uniform(chance)};
    return random_uniform(chance) < 0.7 ? usual : values[random_bits(chance) % COUNT_OF(values)];
}

static void check_decision(const control_decision *decision, const card_ladder *ladders, int count) {
    double total = 0;
    for (int i = 0; i < count; i++) {
        assert_true(decision->share[i] >= 0);
        total += decision->share[i];
        if (is_known(decision->setting[i]))
            assert_true(decision->setting[i] >= ladders[i].rungs[0] &&
                        decision->setting[i] <= ladders[i].rungs[ladders[i].count - 1]);
    }
    assert_near(total, 1, 1e-6);
}

static void survive_nonsense(const gpu *device, const learned_weights *weights, uint64_t seed) {
    static const policy_kind POLICIES[] = {POLICY_SIMPLE, POLICY_PAPER, POLICY_PART, POLICY_PART,
                                           POLICY_PART};
    random_stream chance = {seed};
    int count = 1 + (int)(seed % 6);
    controller *control =
        controller_create(&(controller_config){.policy = POLICIES[seed % 5],
                                               .fps = 60,
                                               .advise_only = seed % 7 == 0,
                                               .method = {.weights = seed % 5 == 4 ? NULL : weights}});
    card_ladder ladders[CONTROL_MAX_CARDS];
    for (int i = 0; i < count; i++) {
        ladders[i] = binding_ladder(device, (knob_kind)(random_bits(&chance) % 4));
        controller_add_card(
            control,
            &(card_facts){ladders[i], i % 3 ? 2100 : UNKNOWN, wild(&chance, 300), wild(&chance, 20), 0.1},
            NULL);
    }
    control_decision decision;
    double now_s = 1;
    for (int round = 0; round < 1500; round++) {
        controller_decide(control, now_s, &decision);
        check_decision(&decision, ladders, count);
        frame_report frame = {.ready_s = now_s, .start_s = now_s, .timed_by_card = seed % 4 != 0};
        for (int i = 0; i < count; i++) {
            frame.share[i] = seed % 3 ? decision.share[i] : 1.0 / count;
            frame.seconds[i] = frame.share[i] > 0 ? fmax(1e-7, wild(&chance, 0.01)) : 0;
            controller_observe_setting(control, i, now_s, decision.setting[i]);
            controller_observe_card(control, i,
                                    &(card_report){now_s, wild(&chance, 1500), wild(&chance, 0.5),
                                                   wild(&chance, 200), now_s - 0.15, now_s - 0.05,
                                                   wild(&chance, 60)});
        }
        now_s = frame.end_s = now_s + 0.016 + known_or(wild(&chance, 0.001), 2);
        controller_observe_frame(control, &frame);
        if (round == 1000) controller_drop_card(control, 0);
    }
    assert_false(controller_report(control).learned_failed);
    controller_destroy(control);
}

TEST(whatever_the_readings_settings_stay_on_the_ladder_and_shares_add_up) {
    sim_card *card = sim_card_create(&PROFILE, &(sim_blur){0}, 0, 1);
    learned_weights *weights = weights_read(NULL, NULL);
    assert_non_null(weights);
    for (uint64_t seed = 0; seed < 60; seed++) survive_nonsense(&card->device, weights, seed);
    free(weights);
    gpu_close(&card->device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ceiling_acts_after_the_delay_even_within_a_frame_and_reads_back_later_still),
        cmocka_unit_test(counters_move_in_steps_and_power_is_an_average),
        cmocka_unit_test(power_between_frames_depends_on_the_clock_and_heat_adds_to_it),
        cmocka_unit_test(the_meter_rides_out_a_counter_that_restarts_and_drops_one_that_runs_fast),
        cmocka_unit_test(whatever_the_readings_settings_stay_on_the_ladder_and_shares_add_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

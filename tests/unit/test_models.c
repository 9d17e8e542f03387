#include "check.h"

#include "base/random.h"
#include "control/card_model.h"

static double true_busy_w(double clock) { return 60 + 130 * clock * square(1 + 1.4 * fmax(0, clock - 0.62)); }

static double fitted_w(const power_model *model, double clock) {
    double power_w;
    power_model_fill_busy_w(model, &clock, 1, &power_w);
    return power_w;
}

static void measure_curve(power_model *model, random_stream *noise) {
    for (int round = 0; round < 4; round++)
        for (int step = 0; step < 7; step++) {
            double clock = 1 - 0.09 * step, power_w = 20 + true_busy_w(clock) * (0.15 + 0.85 * 0.8);
            power_model_add(model,
                            (power_point){clock, 0.8, power_w * (1 + 0.01 * random_normal(noise)), 0.3});
            power_model_fit(model);
        }
}

TEST(the_power_fit_finds_a_knee_far_from_its_prior) {
    static power_model model;
    power_model_init(&model, 300, 20);
    measure_curve(&model, &(random_stream){1});
    assert_near(model.fit[POWER_KNEE], 0.62, 0.04);
    for (int percent = 50; percent <= 100; percent += 10)
        assert_near(fitted_w(&model, percent / 100.0) / true_busy_w(percent / 100.0), 1, 0.03);
}

TEST(a_heavier_scene_lifts_the_curve_without_bending_it) {
    static power_model model;
    power_model_init(&model, 300, 20);
    measure_curve(&model, &(random_stream){2});
    for (int i = 0; i < 100; i++) {
        power_model_add(&model, (power_point){0.73, 0.8, 20 + 1.2 * true_busy_w(0.73) * 0.83, 0.3});
        power_model_fit(&model);
    }
    assert_near(fitted_w(&model, 0.73) / true_busy_w(0.73), 1.2, 0.04);
    assert_near(fitted_w(&model, 1) / true_busy_w(1), 1.2, 0.09);
}

TEST(cards_that_share_frames_show_their_speeds_whatever_the_load_does) {
    static speed_model model;
    speed_model_init(&model);
    speed_model_add_card(&model, UNKNOWN);
    speed_model_add_card(&model, UNKNOWN);
    random_stream noise = {3};
    for (int i = 0; i < 300; i++) {
        double work = exp(0.4 * random_normal(&noise)),
               clocks[] = {i / 50 % 2 ? 1 : 0.6, i / 100 == 1 ? 0.7 : 1};
        frame_report frame = {.end_s = i / 60.0, .timed_by_card = true, .share = {0.3, 0.7}};
        frame.seconds[0] = 0.3 * work / pow(clocks[0], 0.5);
        frame.seconds[1] = 0.7 * work / (3 * clocks[1]);
        speed_model_observe(&model, &frame, clocks);
    }
    assert_near(speed_model_speed(&model, 1, 1) / speed_model_speed(&model, 0, 1), 3, 0.03);
    assert_near(speed_model_exponent(&model, 0), 0.5, 0.02);
    assert_near(speed_model_exponent(&model, 1), 1, 0.02);
}

TEST(the_delay_and_the_cards_real_top_clock_are_learned_from_readings) {
    static card_response response;
    response_init(&response, &(card_ladder){KNOB_CEILING, 4, {1000, 1400, 1800, 2000}}, 2000);
    double asked_mhz = 2000, running_mhz = 1600;
    for (int tick = 0; tick < 100; tick++) {
        if (tick % 10 == 9)
            response_request(&response, tick / 10.0, asked_mhz = asked_mhz > 1000 ? 1000 : 1400);
        if (tick % 10 == 2 && tick > 9) running_mhz = asked_mhz; /* some 0.25 s after the request */
        response_read(&response, tick / 10.0, running_mhz, 0.9);
    }
    assert_near(response.clock[2], 0.8, 1e-9);
    assert_near(response.latest_s, 0.3, 1e-6);
    assert_near(response.soonest_s, 0.1, 1e-6);
    clock_range during = response_range(&response, 10.05, 10.06),
                after = response_range(&response, 10.3, 10.31);
    assert_true(during.high > during.low && after.high == after.low);
}

static int feed(load_forecast *forecast, random_stream *noise, double level, int frames) {
    int cuts = 0;
    while (frames-- > 0)
        cuts += forecast_observe(forecast, level * exp(0.03 * random_normal(noise)), 1 / 60.0, 0.2, NULL);
    forecast_prepare(forecast);
    return cuts;
}

TEST(the_forecast_follows_a_cut_but_not_a_hitch) {
    static load_forecast forecast;
    random_stream noise = {4};
    forecast_init(&forecast);
    feed(&forecast, &noise, 10, 600);
    assert_int_equal(feed(&forecast, &noise, 80, 1), 0);
    assert_near(forecast_level(&forecast), 10, 0.4);
    feed(&forecast, &noise, 10, 60);
    assert_int_equal(feed(&forecast, &noise, 15, 4), 1);
    assert_near(forecast_level(&forecast), 15, 0.8);
}

TEST(the_forecasts_chances_match_the_noise) {
    static load_forecast forecast;
    forecast_init(&forecast);
    feed(&forecast, &(random_stream){5}, 10, 20000);
    double level = forecast_level(&forecast);
    assert_near(forecast_chance_above(&forecast, level), 0.5, 0.06);
    assert_near(forecast_chance_above(&forecast, level * 1.064), 0.035, 0.015);
    assert_near(forecast_chance_above(&forecast, forecast_work_at_chance(&forecast, 0.1)), 0.09, 0.02);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_power_fit_finds_a_knee_far_from_its_prior),
        cmocka_unit_test(a_heavier_scene_lifts_the_curve_without_bending_it),
        cmocka_unit_test(cards_that_share_frames_show_their_speeds_whatever_the_load_does),
        cmocka_unit_test(the_delay_and_the_cards_real_top_clock_are_learned_from_readings),
        cmocka_unit_test(the_forecast_follows_a_cut_but_not_a_hitch),
        cmocka_unit_test(the_forecasts_chances_match_the_noise)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "check.h"

#include "base/number.h"
#include "render/tone.h"

#include <float.h>

static const tone_curve CURVES[] = {
    {TONE_SRGB, 1, .gamma = 0},     {TONE_FILMIC, 1, .gamma = 0}, {TONE_FILMIC, 0.01F, .gamma = 0},
    {TONE_GAMMA, 1, .gamma = 2.2F}, {TONE_GAMMA, 7, .gamma = 1},  {TONE_GAMMA, 1, .gamma = 5},
};

static double exact_code(const tone_curve *curve, double radiance) {
    double value = radiance * curve->scale;
    if (curve->kind == TONE_GAMMA) return 255 * pow(fmin(value, 1), 1.0 / curve->gamma);
    if (curve->kind == TONE_FILMIC) value = pow(value, 1.45) / (pow(value, 1.45) + pow(0.55, 1.45));
    return 255 * (value <= 0.0031308 ? 12.92 * value : 1.055 * pow(fmin(value, 1), 1 / 2.4) - 0.055);
}

TEST(every_code_is_within_one_of_the_exact_curve) {
    enum { COUNT = 20000 };
    static vec3 pixels[COUNT];
    static uint8_t rgb[COUNT][3];
    for (int i = 0; i < COUNT; i++) pixels[i] = vec3(1, 0.77F, 0.31F) * powf(10, -15 + 21.0F * i / COUNT);
    for (const tone_curve *curve = CURVES; curve < CURVES + COUNT_OF(CURVES); curve++) {
        tone_apply(curve, pixels, COUNT, rgb[0]);
        for (int i = 0; i < COUNT; i++)
            for (int channel = 0; channel < 3; channel++)
                assert_near(rgb[i][channel], exact_code(curve, pixels[i][channel]), 0.8);
    }
}

TEST(values_that_are_no_radiance_are_black_or_white) {
    const vec3 pixels[] = {vec3(NAN, -NAN, -0.0F), vec3(-1, -INFINITY, 0), vec3(INFINITY, FLT_MAX, 1e30F)};
    const uint8_t expected[] = {0, 0, 0, 0, 0, 0, 255, 255, 255};
    for (int i = 0; i < COUNT_OF(CURVES); i++) {
        uint8_t rgb[9];
        tone_apply(&CURVES[i], pixels, 3, rgb);
        assert_memory_equal(rgb, expected, sizeof rgb);
    }
}

TEST(automatic_exposure_follows_the_mean_and_ignores_broken_pixels) {
    const tone_curve curve = {TONE_GAMMA, 1, 2.2F, .automatic = true};
    uint8_t rgb[12];
    for (int power = -4; power <= 4; power += 4) {
        float level = powf(10, power);
        tone_apply(&curve, (vec3[]){all3(level), all3(3 * level), all3(NAN), all3(INFINITY)}, 4, rgb);
        assert_near(rgb[0], 118 * pow(1.25, 1 / 2.2), 1);
    }
    tone_apply(&curve, (vec3[]){all3(0)}, 1, rgb);
    assert_int_equal(rgb[0], 0);
}

static float metered_scale(float level) {
    vec3 pixels[100] = {0}; /* a black background, and one highlight */
    for (int i = 0; i < 30; i++) pixels[i] = all3(i == 0 ? 1e4F * level : level);
    tone_curve curve = {.scale = 1, .needs_metering = true};
    tone_meter(&curve, pixels, 100);
    tone_meter(&curve, (vec3[]){all3(1e-9F)}, 1);
    return curve.scale;
}

TEST(metering_corrects_once_and_only_a_picture_that_is_far_off) {
    assert_near(metered_scale(768), 1.0 / 1024, 0);
    assert_near(metered_scale(0.75F / 64), 64, 0);
    assert_near(metered_scale(0.2F), 1, 0);
    assert_near(metered_scale(0), 1, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_is_within_one_of_the_exact_curve),
        cmocka_unit_test(metering_corrects_once_and_only_a_picture_that_is_far_off),
        cmocka_unit_test(values_that_are_no_radiance_are_black_or_white),
        cmocka_unit_test(automatic_exposure_follows_the_mean_and_ignores_broken_pixels)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

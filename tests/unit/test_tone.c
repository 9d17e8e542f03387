#include "check.h"

#include "base/number.h"
#include "render/tone.h"

#include <float.h>

static const tone_curve CURVES[] = {
    {TONE_SRGB, 1, 0, false},     {TONE_FILMIC, 1, 0, false}, {TONE_FILMIC, 0.01F, 0, false},
    {TONE_GAMMA, 1, 2.2F, false}, {TONE_GAMMA, 7, 1, false},  {TONE_GAMMA, 1, 5, false},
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
    const tone_curve curve = {TONE_GAMMA, 1, 2.2F, true};
    uint8_t rgb[12];
    for (int power = -4; power <= 4; power += 4) {
        float level = powf(10, power);
        tone_apply(&curve, (vec3[]){all3(level), all3(3 * level), all3(NAN), all3(INFINITY)}, 4, rgb);
        assert_near(rgb[0], 118 * pow(1.25, 1 / 2.2), 1);
    }
    tone_apply(&curve, (vec3[]){all3(0)}, 1, rgb);
    assert_int_equal(rgb[0], 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_is_within_one_of_the_exact_curve),
        cmocka_unit_test(values_that_are_no_radiance_are_black_or_white),
        cmocka_unit_test(automatic_exposure_follows_the_mean_and_ignores_broken_pixels)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

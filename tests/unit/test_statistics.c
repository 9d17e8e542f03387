/* Expected values are from SciPy 1.18: stats.t.sf, stats.t.ppf, stats.ttest_rel and stats.ttest_1samp. */
#include "check.h"

#include "base/number.h"
#include "base/statistics.h"

static const double BEFORE[] = {512.3, 498.1, 505.7, 520.4, 493.9, 508.2, 515.0};
static const double AFTER[] = {507.9, 499.0, 498.2, 514.8, 492.5, 501.1, 513.6};

TEST(tails_agree_with_scipy_however_small) {
    static const struct {
        double t;
        int degrees;
        double tails;
    } CASES[] = {{0, 9, 1},
                 {0.5, 1, 0.704832764699},
                 {2000, 1, 0.000318309859658},
                 {-1.3, 2, 0.323247031816},
                 {2.1, 5, 0.0897532498846},
                 {2.262, 9, 0.0500128455025},
                 {6, 9, 0.000202499322068},
                 {150, 9, 1.32232733652e-16},
                 {4.9, 10, 0.000623115832869},
                 {3.4, 999, 0.000700514098994},
                 {12, 1000, 4.32405738677e-31}};
    for (int i = 0; i < COUNT_OF(CASES); i++)
        assert_near(student_tails(CASES[i].t, CASES[i].degrees) / CASES[i].tails, 1, 1e-9);
}

TEST(critical_values_agree_with_scipy) {
    assert_near(student_critical(0.05, 1), 12.7062047362, 1e-9);
    assert_near(student_critical(0.05, 2), 4.30265272975, 1e-9);
    assert_near(student_critical(0.05, 9), 2.2621571628, 1e-9);
    assert_near(student_critical(0.05, 30), 2.0422724563, 1e-9);
    assert_near(student_critical(0.05, 999), 1.96234146113, 1e-9);
}

TEST(an_interval_and_a_paired_test_agree_with_scipy) {
    estimate before = estimate_mean(BEFORE, COUNT_OF(BEFORE));
    assert_near(before.mean - before.margin, 499.025988485, 1e-8);
    assert_near(before.mean + before.margin, 516.288297229, 1e-8);
    paired_test test = paired_t_test(BEFORE, AFTER, COUNT_OF(BEFORE));
    assert_near(test.t, 3.12117702901, 1e-9);
    assert_near(test.p, 0.0205540852083, 1e-11);
    assert_near(test.difference.mean - test.difference.margin, 0.817824587481, 1e-9);
    assert_near(test.difference.mean + test.difference.margin, 6.75360398395, 1e-9);
}

TEST(what_the_values_cannot_tell_is_unknown) {
    assert_false(is_known(estimate_mean(BEFORE, 0).mean));
    assert_near(estimate_mean(BEFORE, 1).mean, BEFORE[0], 0);
    assert_false(is_known(estimate_mean(BEFORE, 1).margin));
    assert_false(is_known(paired_t_test(BEFORE, AFTER, 1).p));
    assert_false(is_known(paired_t_test(BEFORE, BEFORE, COUNT_OF(BEFORE)).p));
}

TEST(a_constant_difference_is_certain) {
    paired_test test = paired_t_test((double[]){3, 4, 9}, (double[]){1, 2, 7}, 3);
    assert_near(test.difference.margin, 0, 0);
    assert_near(test.p, 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(tails_agree_with_scipy_however_small),
                                       cmocka_unit_test(critical_values_agree_with_scipy),
                                       cmocka_unit_test(an_interval_and_a_paired_test_agree_with_scipy),
                                       cmocka_unit_test(what_the_values_cannot_tell_is_unknown),
                                       cmocka_unit_test(a_constant_difference_is_certain)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

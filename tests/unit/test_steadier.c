/* How a hook spaces presents when frames take uneven times. */
#include "check.h"

#include "client/steadier.h"

#include <math.h>

static void a_late_present_is_not_followed_by_a_short_interval(void **state) {
    (void)state;
    const double period_s = 0.033, usual_s = 0.002, late_s = 0.003;
    steadier steady = {0};
    double shift_s = 0, presented_s = 0, shortest_s = INFINITY;
    for (int frame = 0; frame < 100; frame++) {
        double took_s = usual_s + (frame == 20 ? late_s : 0), now_s = frame * period_s + shift_s + took_s;
        if (frame > 0) shortest_s = fmin(shortest_s, now_s - presented_s);
        presented_s = now_s;
        shift_s = steadier_shift_s(&steady, took_s, (frame + 1) * period_s - now_s);
    }
    assert_true(shortest_s > period_s - late_s / 3);
    assert_true(fabs(shift_s) < 1e-5); /* back on the grid, so the rate is exact */
}

static void a_frame_with_no_time_to_spare_is_not_delayed(void **state) {
    (void)state;
    steadier steady = {.usual_s = 0.01, .shift_s = 0.002};
    assert_true(steadier_shift_s(&steady, 0.05, 0) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_late_present_is_not_followed_by_a_short_interval),
                                       cmocka_unit_test(a_frame_with_no_time_to_spare_is_not_delayed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

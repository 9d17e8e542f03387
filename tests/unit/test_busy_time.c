#include "check.h"

#include "hooks/vulkan/busy_time.h"

#define BUSY(bits, ...)                                                                                      \
    busy_ticks((tick_span[]){__VA_ARGS__}, sizeof((tick_span[]){__VA_ARGS__}) / sizeof(tick_span), bits)

TEST(gaps_between_batches_are_left_out) { assert_int_equal(BUSY(64, {100, 110}, {150, 170}), 30); }

TEST(queues_that_overlap_count_once) {
    assert_int_equal(BUSY(64, {120, 160}, {100, 130}, {125, 126}, {200, 205}), 65);
}

TEST(the_counter_may_wrap) {
    const uint64_t top = 1ULL << 36;
    assert_int_equal(BUSY(36, {top - 10, 5}, {2, 20}), 30);
    assert_int_equal(BUSY(36, {2, 20}, {top - 10, top - 5}), 23);
    assert_int_equal(BUSY(64, {UINT64_MAX - 9, 5}), 15);
}

TEST(a_counter_that_ran_backwards_adds_nothing) { assert_int_equal(BUSY(64, {500, 20}, {600, 610}), 10); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_between_batches_are_left_out), cmocka_unit_test(queues_that_overlap_count_once),
        cmocka_unit_test(the_counter_may_wrap), cmocka_unit_test(a_counter_that_ran_backwards_adds_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

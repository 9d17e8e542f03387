/* cmocka, with the headers that it needs first. */
#ifndef PART_TESTS_CHECK_H
#define PART_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Unlike assert_float_equal, this fails on NaN. */
#define assert_near(actual, expected, tolerance)                                                             \
    do {                                                                                                     \
        double got = (actual), wanted = (expected);                                                          \
        if (!(fabs(got - wanted) <= (tolerance))) fail_msg("%s is %.9g, not %.9g", #actual, got, wanted);    \
    } while (0)

static inline void assert_contains(const char *text, const char *phrase) {
    if (!strstr(text, phrase)) fail_msg("'%s' lacks '%s'", text, phrase);
}

#endif

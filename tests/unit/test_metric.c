#include "base/number.h"
#include "base/text.h"
#include "check.h"
#include "progress/metric.h"

static double rate_in(const char *pattern, const char *text, part_error *error) {
    metric_reader *reader = metric_open(pattern, NULL);
    for (const char *at = text; *at; at++) metric_feed(reader, &(output_chunk){1, 1, at, 1, false});
    double rate = UNKNOWN;
    bool found = metric_finish(reader, &rate, error);
    assert_int_equal(found, is_known(rate));
    metric_close(reader);
    return rate;
}

TEST(a_metric_is_the_last_rate_in_any_clear_form) {
    static const struct {
        const char *text;
        double rate;
    } CASES[] = {{"rate 0\nrate 9\nrate 12.5\nbye", 12.5},
                 {"rate 12.5.", 12.5},
                 {"rate 1,234,567.5", 1234567.5},
                 {"rate 1 234", 1234},
                 {"rate 1_000", 1000},
                 {"rate 1.5e+03", 1500},
                 {"rate 1.5K", 1500},
                 {"rate 2 M", 2e6},
                 {"rate .5G", 5e8}};
    for (int i = 0; i < COUNT_OF(CASES); i++)
        assert_near(rate_in("rate (.*)", CASES[i].text, NULL), CASES[i].rate, 0);
    assert_near(rate_in("^\\d+,(\\d+),", "12,345,678", NULL), 345, 0);
    assert_near(rate_in("rate ([0-9.]+)", "rate 1.5,200", NULL), 1.5, 0);
    assert_near(rate_in("rate ([0-9.]+)", "rate 7,0.25", NULL), 7, 0);
    assert_near(rate_in("rate (\\d+)", "rate 12MB/s", NULL), 12, 0);
}

static void assert_no_rate(const char *pattern, const char *text, const char *phrase) {
    part_error error;
    if (is_known(rate_in(pattern, text, &error))) fail_msg("a rate was read from '%s'", text);
    assert_contains(error.message, phrase);
}

TEST(a_metric_is_never_guessed) {
    static const char *const UNCLEAR[] = {"12,5",      "0,125",  "1234,567", "1.234,5", "1.234.567",
                                          "1,234 567", "5m",     "nan",      "inf",     "0x10",
                                          "1e999",     "1e308T", "1,2345",   "k",       ""};
    for (int i = 0; i < COUNT_OF(UNCLEAR); i++) {
        char text[64];
        TEXT_FORMAT(text, "=3\n\n=%s\n", UNCLEAR[i]);
        assert_no_rate("=(.*)", text, "line 3 of the program's standard error");
    }
    assert_no_rate("=(.*)", "=3\n=0\n", "above 0");
    assert_no_rate("=(\\d+)|=(x)", "=x\n", "not a number");
    assert_no_rate("rate (\\d+)", "speed 4\n", "never matched; the program's last line was 'speed 4'");
    static const char *const WIDER[] = {"=1,234.5/s", "=12,5/s", "=1.5e+03/s", "=1.5e3/s"};
    for (int i = 0; i < COUNT_OF(WIDER); i++) {
        assert_no_rate("=([0-9.]+)", WIDER[i], "only a part");
        assert_no_rate("([0-9.]+)/s", WIDER[i], "only a part");
    }
    assert_no_rate("=([0-9.]+)", "=1.2k/s", "only a part");
}

TEST(a_metric_goes_by_time_across_streams) {
    metric_reader *reader = metric_open("rate (\\d+)", NULL);
    metric_feed(reader, &(output_chunk){1, 1, "\rrate 5", 7, false});
    metric_feed(reader, &(output_chunk){0, 2, "rate 8\n", 7, false});
    double rate;
    assert_true(metric_finish(reader, &rate, NULL));
    assert_near(rate, 8, 0);
    metric_close(reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_metric_is_the_last_rate_in_any_clear_form),
        cmocka_unit_test(a_metric_is_never_guessed),
        cmocka_unit_test(a_metric_goes_by_time_across_streams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

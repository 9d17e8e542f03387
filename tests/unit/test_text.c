#include "check.h"

#include "base/text.h"

static void assert_becomes(const char *text, const char *expected) {
    char copy[64];
    TEXT_COPY(copy, text);
    text_make_printable(copy);
    assert_string_equal(copy, expected);
}

TEST(ordinary_text_is_kept) {
    assert_becomes("caf\xC3\xA9 \xE6\xB8\xB8 \xF0\x9F\x8E\xAE ~",
                   "caf\xC3\xA9 \xE6\xB8\xB8 \xF0\x9F\x8E\xAE ~");
}

TEST(controls_and_changes_of_direction_go) {
    assert_becomes("\x1B[2J\n\x7F", "?[2J??");
    assert_becomes("\xC2\x9Bm\xC2\x85", "?m?");
    /* NOLINTNEXTLINE(misc-misleading-bidirectional) */
    assert_becomes("x\xE2\x80\xAEy\xE2\x81\xA6z\xE2\x80\x8F\xD8\x9C\xE2\x80\xA8", "x?y?z???");
}

TEST(bytes_that_are_no_utf8_go) {
    assert_becomes("\x9Bm\xFF", "?m?");
    assert_becomes("\xC1\x81\xE0\x81\x81", "?????");           /* overlong */
    assert_becomes("\xED\xA0\x80\xF4\x90\x80\x80", "???????"); /* a surrogate, and beyond Unicode */
    assert_becomes("cut\xE6\xB8", "cut??");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ordinary_text_is_kept),
                                       cmocka_unit_test(controls_and_changes_of_direction_go),
                                       cmocka_unit_test(bytes_that_are_no_utf8_go)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "check.h"

#include "base/file.h"
#include "base/text.h"
#include "daemon/config.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char path[] = "/tmp/part-config-XXXXXX";
static part_error error;

static bool read_bytes(const char *text, size_t size, daemon_config *config) {
    assert_true(file_replace(path, text, size, &error));
    assert_int_equal(chmod(path, 0644), 0);
    return daemon_config_read(path, config, &error);
}

static daemon_config accepted(const char *text) {
    daemon_config config;
    if (!read_bytes(text, strlen(text), &config)) fail_msg("%s", error.message);
    return config;
}

static void assert_refused(const char *text, int line, const char *cause) {
    daemon_config config;
    if (read_bytes(text, strlen(text), &config)) fail_msg("this was accepted: %s", text);
    char place[64];
    TEXT_FORMAT(place, "%s: line %d: ", path, line);
    assert_contains(error.message, place);
    assert_contains(error.message, cause);
}

static peer_identity peer_of(uid_t uid, gid_t *groups, int count) {
    return (peer_identity){.uid = uid, .groups = groups, .group_count = count};
}

TEST(the_defaults_bound_nothing_and_admit_no_outsider) {
    daemon_config config;
    assert_true(daemon_config_read(NULL, &config, &error));
    assert_true(config.metrics_port == 0 && config.budget_w == 0 && config.max_temperature_c == 0);
    assert_string_equal(config.metrics_address, "127.0.0.1");
    card_bounds bounds = daemon_config_bounds(&config, "GPU-1", "0000:01:00.0");
    assert_true(limits_are_none(bounds.floor) && limits_are_none(bounds.ceiling));
    peer_identity root = peer_of(0, NULL, 0), own = peer_of(geteuid(), NULL, 0);
    peer_identity other = peer_of(60001, (gid_t[]){0}, 1);
    assert_true(daemon_config_admits(&config, &root, &error) && daemon_config_admits(&config, &own, &error));
    assert_false(daemon_config_admits(&config, &other, &error));
    assert_near(daemon_config_priority(&config, &other), 1, 0);
    daemon_config_free(&config);
}

TEST(a_file_from_another_editor_reads_the_same) {
    char text[2048];
    TEXT_FORMAT(text,
                "\xEF\xBB\xBF[ limits ] # the machine\r\n\tbudget_w=450.5 ; watts\r\n    max_temp_c = 80\r\n"
                "#%0900d\r[metrics]\n  port = 9400\t# on\naddress\xC2\xA0=\xC2\xA0::1",
                0);
    daemon_config config = accepted(text);
    assert_true(config.budget_w == 450.5 && config.max_temperature_c == 80 && config.metrics_port == 9400);
    assert_string_equal(config.metrics_address, "::1");
    daemon_config_free(&config);
}

TEST(groups_admit_and_a_user_s_own_priority_beats_the_groups) {
    daemon_config config =
        accepted("[daemon]\nversion = 1\ngroup = root, 61000\n[group 61000]\npriority = 2\n"
                 "[group root]\npriority = 5\n[user 60002]\npriority = 0.5\n");
    gid_t groups[] = {7, 61000, 0};
    peer_identity outsider = peer_of(60001, groups, 1), member = peer_of(60001, groups, 2),
                  of_both = peer_of(60001, groups, 3), named = peer_of(60002, groups, 3);
    assert_true(daemon_config_admits(&config, &member, &error));
    assert_false(daemon_config_admits(&config, &outsider, &error));
    assert_int_equal(error.kind, ERROR_DENIED);
    assert_contains(error.message, "usermod -aG root ");
    assert_near(daemon_config_priority(&config, &member), 2, 0);
    assert_near(daemon_config_priority(&config, &of_both), 5, 0);
    assert_near(daemon_config_priority(&config, &named), 0.5, 0);
    daemon_config_free(&config);
}

TEST(a_card_s_section_overrides_the_common_one_key_by_key) {
    daemon_config config = accepted("[card GPU-6f0c1d2e-aaaa-bbbb-cccc-0123456789ab]\nmin_core_mhz = 900\n"
                                    "[card 00000000:0A:00.0]\nmax_mem_mhz = 5001\n"
                                    "[cards]\nmin_core_mhz = 600\nmax_power_limit_w = 250\n");
    card_bounds first = daemon_config_bounds(&config, "GPU-6f0c1d2e-aaaa-bbbb-cccc-0123456789ab", ""),
                second = daemon_config_bounds(&config, "0000:0a:00.0", "0000:0a:00.0"),
                third = daemon_config_bounds(&config, "GPU-77", "0000:0b:00.0");
    assert_true(limits_are_same(first.floor, (gpu_limits){UNKNOWN, 900, UNKNOWN}));
    assert_true(limits_are_same(first.ceiling, (gpu_limits){250, UNKNOWN, UNKNOWN}));
    assert_true(limits_are_same(second.ceiling, (gpu_limits){250, UNKNOWN, 5001}));
    assert_true(limits_are_same(third.floor, (gpu_limits){UNKNOWN, 600, UNKNOWN}));
    daemon_config_free(&config);
}

static double given(const daemon_config *config, const char *program, const char *power, const char *key) {
    json_t *reply = daemon_config_profiles(config, program);
    double value = json_reading_at(json_object_get(reply, power), key);
    json_decref(reply);
    return value;
}

TEST(the_more_specific_profile_wins_wherever_it_stands) {
    daemon_config config =
        accepted("[profile exact on battery]\nprogram = doom.exe\npower = battery\nfps = 40\n"
                 "[profile exact]\nprogram = quake, DOOM.exe\nfps = 120\n"
                 "[profile windows]\nprogram = *.exe\nfps = 90\nmax_temp_c = 75\n"
                 "[profile python]\nprogram = python*\nslowdown = 5%\n"
                 "[profile battery]\npower = battery\nfps = 30\nbudget_w = 45\n"
                 "[profile earlier]\nfps = 50\n[profile later]\nfps = 60\n");
    assert_near(given(&config, "doom.exe", "battery", "fps"), 40, 0);
    assert_near(given(&config, "doom.exe", "battery", "budget_w"), 45, 0);
    assert_near(given(&config, "doom.exe", "mains", "fps"), 120, 0);
    assert_near(given(&config, "doom.exe", "mains", "max_temp_c"), 75, 0);
    assert_true(isnan(given(&config, "doom.exe", "mains", "budget_w")));
    assert_near(given(&config, "other.exe", "battery", "fps"), 90, 0);
    assert_near(given(&config, "other", "battery", "fps"), 30, 0);
    assert_near(given(&config, "other", "mains", "fps"), 60, 0);
    assert_near(given(&config, "python3", "battery", "slowdown"), 0.05, 1e-12);
    assert_true(isnan(given(&config, "python3", "battery", "fps")));
    daemon_config_free(&config);
}

TEST(each_mistake_is_named_with_its_line) {
    assert_refused("# one\n\n[limit]\n", 3, "unknown section [limit]");
    assert_refused("[]\n", 1, "unknown section []");
    assert_refused("[limits\n", 1, "does not end with ]");
    assert_refused("[limits]\r\n\r\nbudget\r\n[cards]\r\n", 3, "expected KEY = VALUE");
    assert_refused("[limits]\nbudget", 2, "expected KEY = VALUE");
    assert_refused("budget_w = 5\n", 1, "before any [section]");
    assert_refused("[limits]\nbudget = 5\n", 2, "unknown key 'budget'; [limits] takes budget_w");
    assert_refused("[limits]\nbudget_w =\n", 2, "has no value");
    assert_refused("[limits]\nbudget_w = 300W\n", 2, "not '300W'");
    assert_refused("[limits]\nbudget_w = nan\n", 2, "not 'nan'");
    assert_refused("[limits]\nbudget_w = 5\nbudget_w = 6\n", 3, "already set on line 2");
    assert_refused("[limits]\n[cards]\n[limits]\n", 3, "already on line 1");
    assert_refused("[limits]\nbudget_w = \033[2J\n", 2, "control character");
    assert_refused("[future]\n[daemon]\nnew = 1\nversion = 2\n", 4, "newer partd");
    assert_refused("[daemon]\ngroup = root, no-such-group\n", 2, "no group named 'no-such-group'");
    assert_refused("[user no-such-user]\n", 1, "no user named");
    assert_refused("[user root]\npriority = 2\n[user 0]\npriority = 3\n", 3, "line 1 names the same user");
    assert_refused("[user root]\npriority = 0\n", 2, "from 0.01 to 100");
    assert_refused("[metrics]\nport = 65536\n", 2, "from 0 to 65535");
    assert_refused("[metrics]\naddress = localhost\n", 2, "numeric");
    assert_refused("[card]\n", 1, "write [card ID]");
    assert_refused("[cards 0]\n", 1, "write [cards]");
    assert_refused("[card 0]\n", 1, "neither a card's UUID");
    assert_refused("[cards]\nmax_core_mhz = 900\nmin_core_mhz = 901\n", 3, "is above max_core_mhz (900)");
    assert_refused("[card 01:00.0]\nmax_mem_mhz = 400\n[cards]\nmin_mem_mhz = 800\n", 2, "from [cards]");
    assert_refused("[profile a]\nfps = 60\nslowdown = 5%\n", 3, "cannot go with fps");
    assert_refused("[profile a]\nslowdown = 0.05\n", 2, "could mean");
    assert_refused("[profile a]\nprogress = (\\d+)\n", 2, "progress takes tqdm");
    assert_refused("[profile a]\nprogram = /usr/bin/game\n", 2, "no folder");
    assert_refused("[profile a]\nprogram = C:\\game.exe\n", 2, "no folder");
    assert_refused("[profile a]\nprogram = 'game'\n", 2, "or quotes");
    assert_refused("[profile a]\npower = ac\n", 2, "battery or mains");
}

TEST(nothing_is_cut_short_in_silence) {
    char text[1024];
    TEXT_FORMAT(text, "[limits]\nbudget_w = %0300d\n", 5);
    assert_refused(text, 2, "longer than");
    TEXT_FORMAT(text, "[profile %0100d]\nfps = 1\n[profile %0100d]\nfps = 2\n", 1, 2);
    daemon_config config = accepted(text);
    daemon_config_free(&config);
    static const char WITH_NUL[] = "[limits]\nbudget_w = 3\0"
                                   "00\n";
    assert_false(read_bytes(WITH_NUL, sizeof WITH_NUL - 1, &config));
    assert_contains(error.message, "line 2: there is a NUL");
}

TEST(root_refuses_a_file_that_others_can_write) {
    daemon_config config = accepted("");
    daemon_config_free(&config);
    for (mode_t bit = S_IWOTH; bit <= S_IWGRP; bit <<= 3) {
        assert_int_equal(chmod(path, 0644 | bit), 0);
        assert_int_equal(daemon_config_read(path, &config, &error), geteuid() != 0);
        daemon_config_free(&config);
    }
}

TEST(a_pipe_is_refused_rather_than_waited_for) {
    daemon_config config;
    assert_true(unlink(path) == 0 && mkfifo(path, 0600) == 0);
    assert_false(daemon_config_read(path, &config, &error));
    assert_contains(error.message, "not a regular file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defaults_bound_nothing_and_admit_no_outsider),
        cmocka_unit_test(a_file_from_another_editor_reads_the_same),
        cmocka_unit_test(groups_admit_and_a_user_s_own_priority_beats_the_groups),
        cmocka_unit_test(a_card_s_section_overrides_the_common_one_key_by_key),
        cmocka_unit_test(the_more_specific_profile_wins_wherever_it_stands),
        cmocka_unit_test(each_mistake_is_named_with_its_line),
        cmocka_unit_test(nothing_is_cut_short_in_silence),
        cmocka_unit_test(root_refuses_a_file_that_others_can_write),
        cmocka_unit_test(a_pipe_is_refused_rather_than_waited_for),
    };
    if (close(mkstemp(path)) != 0) return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failures;
}

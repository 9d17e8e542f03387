/* The texts follow the kernel's drm-usage-stats format. They were not captured from cards. */
#include "check.h"

#include "gpu/drm_client.h"

#include <stdio.h>

static drm_client parse(const char *lines) {
    char text[4096];
    snprintf(text, sizeof text, "pos:\t0\nflags:\t02100002\ndrm-pdev:\t0000:03:00.0\n%s", lines);
    drm_client client;
    assert_true(drm_parse_client(text, &client));
    assert_string_equal(client.pci_address, "0000:03:00.0");
    return client;
}

TEST(amdgpu_gives_nanoseconds) {
    drm_client client =
        parse("drm-client-id:\t217\ndrm-memory-vram:\t2068 KiB\ndrm-engine-gfx:\t3000000000 ns\n"
              "drm-engine-compute:\t500000000 ns\ndrm-engine-dec:\t250000000 ns");
    assert_near(client.id, 217, 0);
    assert_near(client.work, 3.75, 1e-9);
    assert_near(client.drawing, 3, 1e-9);
    assert_near(client.computing, 0.5, 1e-9);
    assert_true(isnan(client.clock) && drm_client_shows_use(&client));
}

TEST(engines_of_one_class_share_its_time) {
    assert_near(parse("drm-engine-video:\t4000000000 ns\ndrm-engine-capacity-video:\t2").work, 2, 1e-9);
    assert_near(parse("drm-engine-capacity-video:\t2\ndrm-engine-video:\t4000000000 ns").work, 2, 1e-9);
    assert_near(parse("drm-engine-capacity-video:\t0\ndrm-engine-video:\t4000000000 ns").work, 4, 1e-9);
}

TEST(xe_gives_cycles_and_their_clock) {
    drm_client client =
        parse("drm-cycles-rcs:\t100\ndrm-total-cycles-rcs:\t7655183225\ndrm-cycles-ccs:\t800\n"
              "drm-total-cycles-ccs:\t7655183225\ndrm-engine-capacity-ccs:\t4");
    assert_near(client.drawing, 100, 0);
    assert_near(client.computing, 200, 0);
    assert_near(client.clock, 7655183225, 0);
}

static bool shows_use(const char *lines) {
    drm_client client = parse(lines);
    return drm_client_shows_use(&client);
}

TEST(only_work_or_real_memory_is_use) {
    assert_false(
        shows_use("drm-engine-render:\t0 ns\ndrm-engine-capacity-video:\t2\ndrm-memory-vram:\t12 KiB"));
    assert_false(shows_use("drm-total-cycles-rcs:\t7655183225\ndrm-resident-vram:\t40000"));
    assert_true(shows_use("drm-memory-vram:\t40000 KiB"));
    assert_true(shows_use("drm-resident-vram:\t40 MiB"));
}

TEST(odd_lines_add_nothing) {
    assert_false(
        shows_use("drm-engine-gfx:\t-5 ns\ndrm-engine-dma:\tnan\ndrm-engine-dec\n:\n\ndrm-engine-enc:"));
    char many[2048] = "", pipe[] = "pos:\t0\nflags:\t01";
    for (int i = 0; i < 40; i++) snprintf(many + strlen(many), 40, "drm-cycles-e%d:\t1\n", i);
    assert_true(shows_use(many));
    assert_false(drm_parse_client(pipe, &(drm_client){0}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amdgpu_gives_nanoseconds), cmocka_unit_test(engines_of_one_class_share_its_time),
        cmocka_unit_test(xe_gives_cycles_and_their_clock), cmocka_unit_test(only_work_or_real_memory_is_use),
        cmocka_unit_test(odd_lines_add_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

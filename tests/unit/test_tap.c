/* TAP_KEEP. Output that is passed on is tested through `part run`, in e2e/test_output.py. */
#include "check.h"
#include "govern/child.h"
#include "govern/tap.h"

#include <dirent.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    size_t size[OUTPUT_STREAMS];
    char start[OUTPUT_STREAMS][64];
} kept_output;

static void read_some(output_tap *tap, kept_output *kept) {
    for (output_chunk chunk; tap_read(tap, &chunk); kept->size[chunk.stream] += chunk.size) {
        assert_false(chunk.after_loss);
        for (size_t i = 0; i < chunk.size && kept->size[chunk.stream] + i < sizeof kept->start[0] - 1; i++)
            kept->start[chunk.stream][kept->size[chunk.stream] + i] = chunk.bytes[i];
    }
}

static kept_output run(const char *script, bool ends) {
    static invoking_user user;
    output_tap *tap = tap_open(TAP_KEEP, &user, NULL);
    assert_non_null(tap);
    sigset_t mask;
    sigemptyset(&mask);
    child_request request = {.words = (char *[]){"sh", "-c", (char *)script, NULL},
                             .user = &user,
                             .mask = &mask,
                             .output_fds = tap_program_fds(tap),
                             .unattended = true};
    int status;
    pid_t child = child_start(&request, &status, NULL);
    assert_true(child > 0);
    tap_program_started(tap);
    kept_output kept = {0};
    do {
        read_some(tap, &kept);
        poll(&(struct pollfd){tap_fd(tap), POLLIN, 0}, 1, 10);
    } while (waitpid(child, &status, WNOHANG) == 0);
    tap_drain(tap);
    read_some(tap, &kept);
    assert_int_equal(tap_fd(tap) < 0, ends);
    kill(-child, SIGKILL);
    tap_close(tap);
    return kept;
}

TEST(the_program_sees_two_wide_terminals_that_change_no_byte) {
    kept_output kept = run("stty size <&1; test -t 2 && printf 'a\\r\\n\\tb\\n' > /dev/stderr", true);
    assert_string_equal(kept.start[0], "50 200\n");
    assert_string_equal(kept.start[1], "a\r\n\tb\n");
}

TEST(a_flood_is_kept_whole) {
    kept_output kept = run("head -c 3000000 /dev/zero >&2 & head -c 2000000 /dev/zero; wait", true);
    assert_int_equal(kept.size[0], 2000000);
    assert_int_equal(kept.size[1], 3000000);
}

TEST(a_descendant_that_goes_on_writing_keeps_nobody_waiting) {
    assert_string_equal(run("trap '' HUP; yes >&2 & echo done", false).start[0], "done\n");
}

static int open_files(void) {
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

TEST(nothing_is_left_open) {
    int before = open_files();
    run("true", true);
    tap_close(tap_open(TAP_KEEP, &(invoking_user){0}, NULL));
    assert_int_equal(open_files(), before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_program_sees_two_wide_terminals_that_change_no_byte),
        cmocka_unit_test(a_flood_is_kept_whole),
        cmocka_unit_test(a_descendant_that_goes_on_writing_keeps_nobody_waiting),
        cmocka_unit_test(nothing_is_left_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

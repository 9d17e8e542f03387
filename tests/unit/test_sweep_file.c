/* The sweep's writer against its reader, and scores by key. */
#include "check.h"

#include "base/file.h"
#include "formats/score.h"
#include "formats/sweep.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char path[] = "/tmp/part-sweep-XXXXXX";

static void put_file(const char *text, size_t size) {
    FILE *file = fopen(path, "w");
    assert_int_equal(fwrite(text, 1, size, file), size);
    fclose(file);
}

static sweep_row example(const char *text) {
    sweep_row row = sweep_row_unknown();
    row.gpu = row.workload = row.cause = text;
    row.setting.cap_w = 0.7 * 350;
    row.power_w = 171.25;
    row.throughput = 3.5e-7;
    row.started_s = 1798231771.125;
    return row;
}

typedef struct {
    const char *text;
    int rows;
} expectation;

static bool check_row(void *context, const sweep_row *row, part_error *error) {
    (void)error;
    expectation *expected = context;
    sweep_row written = example(expected->text);
    assert_string_equal(row->gpu, written.gpu);
    assert_string_equal(row->workload, written.workload);
    assert_string_equal(row->cause, written.cause);
    assert_true(limits_are_same(row->setting, written.setting));
    assert_near(row->throughput, written.throughput, 0);
    assert_near(row->started_s, written.started_s, 0);
    assert_false(is_known(row->host_w));
    expected->rows++;
    return true;
}

static int count_rows(const char *text) {
    expectation expected = {text, 0};
    part_error error;
    if (!sweep_file_read(path, check_row, &expected, NULL, &error)) fail_msg("%s", error.message);
    return expected.rows;
}

static void add_row(const char *text) {
    sweep_writer writer;
    sweep_row row = example(text);
    row.host_w = -4; /* a counter that wrapped */
    assert_true(sweep_writer_open(&writer, path, NULL) && sweep_writer_add(&writer, &row, NULL));
    sweep_writer_close(&writer);
}

TEST(any_text_comes_back_and_none_is_a_formula) {
    char long_name[1000] = "";
    memset(long_name, 'n', sizeof long_name - 1);
    const char *texts[] = {"=1+2",
                           "-x",
                           "@a",
                           "+1",
                           "#1",
                           "'q",
                           " a, \"b\"; c ",
                           "two\nlines\t",
                           "c:\\x41\\",
                           "caf\xC3\xA9\xC2\xA0!",
                           "throughput",
                           long_name};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        unlink(path);
        add_row(texts[i]);
        assert_int_equal(count_rows(texts[i]), 1);
        char *saved = file_read(path, 1 << 20, NULL, NULL);
        assert_null(strchr("=+-@", strstr(saved, "status\n")[strlen("status\n")]));
        free(saved);
    }
}

TEST(a_sweep_cut_at_any_byte_keeps_its_whole_rows_and_goes_on) {
    static const char TEXT[] = "a,ok";
    unlink(path);
    add_row(TEXT);
    add_row(TEXT);
    size_t size;
    char *whole = file_read(path, 1 << 20, &size, NULL);
    size_t head = (size_t)(strstr(whole, "status\n") - whole) + strlen("status\n"), row = (size - head) / 2;
    for (size_t cut = 0; cut <= size; cut += cut < head - 20 ? 19 : 1) {
        put_file(whole, cut);
        int kept = cut < head ? 0 : (int)((cut + 1 - head) / row); /* a row is whole without its line end */
        if (cut >= head) assert_int_equal(count_rows(TEXT), kept);
        add_row(TEXT);
        assert_int_equal(count_rows(TEXT), kept + 1);
    }
    free(whole);
}

TEST(the_writer_leaves_other_files_and_other_writers_alone) {
    static const char *const OTHERS[] = {"gpu,workload\n", "# PART sweep, version 2\n"};
    sweep_writer writer, second;
    for (int i = 0; i < COUNT_OF(OTHERS); i++) {
        put_file(OTHERS[i], strlen(OTHERS[i]));
        assert_false(sweep_writer_open(&writer, path, NULL));
        char *saved = file_read(path, 1 << 20, NULL, NULL);
        assert_string_equal(saved, OTHERS[i]);
        free(saved);
    }
    unlink(path);
    part_error error;
    assert_true(sweep_writer_open(&writer, path, NULL));
    assert_false(sweep_writer_open(&second, path, &error));
    assert_int_equal(error.kind, ERROR_BUSY);
    sweep_row row = example("job");
    row.power_w = 0;
    assert_false(sweep_writer_add(&writer, &row, NULL));
    sweep_writer_close(&writer);
    assert_int_not_equal(access(path, F_OK), 0);
}

TEST(a_key_finds_its_number_or_the_line_that_is_wrong) {
    static const char RESULT[] = "{\"rate\": 1, \"loss\": NaN,\n\"runs\": [{\"rate\": 7.5},\n{\"note\": "
                                 "\"rate\",\n\"rate\": 0}],\n\"v1.2\": {\"rate\": \"12\"}}";
    static const struct {
        const char *key, *message;
        double score;
    } CASES[] = {{"runs.0.rate", NULL, 7.5},
                 {"v1.2.rate", NULL, 12},
                 {"runs.1.rate", "line 4: runs.1.rate is 0", 0},
                 {"runs.2.rate", "line 2: runs.2.rate is missing", 0},
                 {"loss", "line 1: loss is not a number", 0},
                 {NULL, "name the key", 0}};
    put_file(RESULT, strlen(RESULT));
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        program_score score;
        part_error error;
        assert_int_equal(score_read(path, CASES[i].key, &score, &error), !CASES[i].message);
        if (!CASES[i].message) assert_near(score.score, CASES[i].score, 0);
        if (CASES[i].message && !strstr(error.message, CASES[i].message)) fail_msg("%s", error.message);
    }
}

int main(void) {
    close(mkstemp(path));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_comes_back_and_none_is_a_formula),
        cmocka_unit_test(a_sweep_cut_at_any_byte_keeps_its_whole_rows_and_goes_on),
        cmocka_unit_test(the_writer_leaves_other_files_and_other_writers_alone),
        cmocka_unit_test(a_key_finds_its_number_or_the_line_that_is_wrong)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failures;
}

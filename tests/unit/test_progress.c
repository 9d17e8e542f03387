#include "base/text.h"
#include "check.h"
#include "progress/progress.h"

#include <string.h>

typedef struct {
    double time_s;
    const char *text;
    int stream;
} printed;

/* Marks are written "time:work", with * for one that starts anew and ~ for one that waits for demand. */
static void note_marks(progress_reader *reader, char *marks, size_t size) {
    for (progress_mark mark; progress_next(reader, &mark);) {
        size_t used = strlen(marks);
        text_format(marks + used, size - used, "%s%g:%.10g%s%s", used ? " " : "", mark.time_s, mark.work,
                    mark.starts_anew ? "*" : "", mark.waits_for_demand ? "~" : "");
    }
}

static void feed(progress_reader *reader, double time_s, const char *text) {
    progress_feed(reader, &(output_chunk){0, time_s, text, strlen(text), false});
}

static void assert_marks(progress_reader *reader, const char *expected) {
    char marks[512] = "";
    note_marks(reader, marks, sizeof marks);
    assert_string_equal(marks, expected);
}

/* Each piece of output arrives in parts of `part_bytes`, with a rest after each part. */
static void read_in_parts(const char *pattern, const printed *output, size_t part_bytes, char *marks,
                          size_t size) {
    progress_reader *reader = progress_open(pattern, NULL);
    assert_non_null(reader);
    for (const printed *piece = output; piece->text; piece++) {
        for (size_t at = 0; at < strlen(piece->text); at += part_bytes) {
            const char *part = piece->text + at;
            progress_feed(reader, &(output_chunk){piece->stream, piece->time_s, part,
                                                  strnlen(part, part_bytes), false});
            progress_flush(reader, piece->time_s + 0.1);
        }
        note_marks(reader, marks, size);
    }
    progress_flush(reader, INFINITY);
    note_marks(reader, marks, size);
    progress_close(reader);
}

static void assert_reading(const char *pattern, const char *expected, const printed *output) {
    for (size_t part_bytes = 1; part_bytes < 300; part_bytes++) {
        char marks[512] = "";
        read_in_parts(pattern, output, part_bytes, marks, sizeof marks);
        if (strcmp(marks, expected) != 0)
            fail_msg("in parts of %zu bytes: '%s', not '%s'", part_bytes, marks, expected);
    }
}

#define AT(time, words)                                                                                      \
    { .time_s = (time), .text = (words) }
#define ON_ERROR_AT(time, words)                                                                             \
    { (time), (words), 1 }
#define ASSERT_READING(pattern, expected, ...)                                                               \
    assert_reading(pattern, expected, (printed[]){__VA_ARGS__, AT(0, NULL)})

TEST(a_count_grows_repeats_jumps_and_restarts) {
    ASSERT_READING("step (\\d+)", "1:5* 2:7 4:123 5:125* 6:126 7:223 8:223* 9:228", AT(1, "step 5\n"),
                   AT(2, "step 7\r\n"), AT(3, "step 7\nloss 9\n"), AT(4, "step 123\r"), AT(5, "step 2\n"),
                   ON_ERROR_AT(6, "step 3 of 9\n"), AT(7, "step 100\n"), AT(8, "step 90\n"),
                   AT(9, "step 95"));
}

TEST(lines_that_arrive_together_make_one_mark) {
    ASSERT_READING("step (\\d+)", "1:2* 2:4 3:6*", AT(1, "step 1\nstep 2\n"), AT(2, "step 3\nstep 4\n"),
                   AT(3, "step 1\nstep 2\n"));
}

TEST(an_unfinished_line_is_taken_once_and_at_its_own_time) {
    progress_reader *reader = progress_open("step ([\\d,]+)", NULL);
    feed(reader, 1, "\rstep 5 of");
    progress_flush(reader, 1.1);
    assert_marks(reader, "1:5*");
    progress_feed(reader, &(output_chunk){1, 2, "step 6\n", 7, false});
    feed(reader, 3, " 900\rstep 12");
    progress_flush(reader, 3.9);
    assert_marks(reader, "2:6");
    feed(reader, 4, "3");
    feed(reader, 5, "\r");
    assert_marks(reader, "4:123");
    progress_close(reader);
}

TEST(streams_do_not_mix) {
    ASSERT_READING("step (\\d+)", "2:3* 3:12", AT(1, "step 1"), ON_ERROR_AT(2, "step 3\n9"), AT(3, "2\n"));
}

TEST(escapes_and_broken_text_are_passed_over) {
    ASSERT_READING("^step (\\d+)", "1:1* 2:22 3:33 4:44 5:55 6:66", AT(1, "\033[1;32mstep\033(B\033[m 1\n"),
                   AT(2, "\033]0;step 900\astep \033[31m2\033[0m2\n"), AT(3, "step 33\033[2K\033[1G7\n"),
                   AT(4, "\033]8;;step 900\033\\step\033[3C44\b\b"),
                   AT(5, "\033]never ended\nstep 55\xff\xfe\n"), AT(6, "step 66\n"));
    ASSERT_READING("█+ (\\d+)", "1:4*", AT(1, "\xe2\x96 \xc0██ 4\n"));
    progress_reader *reader = progress_open("step (\\d+)", NULL);
    progress_feed(reader, &(output_chunk){0, 1, "\0\0step 4\0002\n", 11, false});
    assert_marks(reader, "1:4*");
    progress_close(reader);
}

TEST(a_line_with_a_gap_in_it_is_not_read) {
    progress_reader *reader = progress_open("(\\d+) done", NULL);
    feed(reader, 1, "1000 done\n10");
    progress_feed(reader, &(output_chunk){0, 2, "7 done\n", 7, true});
    feed(reader, 3, "1900 done\n");
    assert_marks(reader, "1:1000* 3:1900");
    progress_close(reader);
}

TEST(a_match_is_found_anywhere_in_an_enormous_line) {
    static char line[20000];
    for (size_t at = 7600; at < 8300; at++) {
        memset(line, '#', sizeof line - 1);
        memcpy(line + at, "123456 done", sizeof "123456 done" - 1);
        progress_reader *reader = progress_open("(\\d+) done", NULL);
        feed(reader, 1, line);
        progress_flush(reader, INFINITY);
        assert_marks(reader, "1:123456*");
        progress_close(reader);
    }
}

TEST(unread_marks_lose_no_work) {
    progress_reader *reader = progress_open("(\\d+)", NULL);
    char line[16];
    for (int i = 1; i <= 5000; i++) {
        TEXT_FORMAT(line, "%d\n", i);
        feed(reader, i, line);
    }
    progress_mark mark;
    while (progress_next(reader, &mark)) assert_near(mark.work, mark.time_s, 0);
    assert_near(mark.work, 5000, 0);
    progress_close(reader);
}

#define BAR(counts, times) "\rtrain 3:  42%|████▏     | " counts " [" times ", 19.80it/s, loss=0.3]"

TEST(tqdm_in_each_of_its_shapes) {
    ASSERT_READING("tqdm", "1:0* 2:20 4:420", AT(1, "\r  0%|          | 0/1000 [00:00<?, ?it/s]"),
                   AT(2, BAR("20/1000", "00:01<00:29")), AT(3, BAR("20/1000", "00:02<00:29")),
                   AT(4, "\rother words:  42%|####      | 420/1000 [00:03<1:00:29,  2.50s/it]\n"));
    ASSERT_READING("tqdm", "1:0* 2:420", AT(1, "\rEpoch 7: 0it [00:00, ?it/s]"),
                   AT(2, "\rEpoch 7: 420it [00:01, 19.80it/s]"));
    ASSERT_READING("tqdm", "1:0* 2:3", AT(1, "\r5 examples [1:00:00,  2.50s/ examples]"),
                   AT(2, "\r8 examples [1:00:01,  1.10 examples/s]"));
    ASSERT_READING("tqdm", "1:0* 2:999 3:1200 4:2500000", AT(1, "\r  0%| | 0.00/5.00M [00:00<?, ?B/s]"),
                   AT(2, "\r  0%| | 999/5.00M [00:01<09:00, 999B/s]"),
                   AT(3, "\r  0%| | 1.20k/5.00M [00:02<09:00, 1.10kB/s]"),
                   AT(4, "\r 50%|#| 2.50M/5.00M [00:03<00:03, 2.49MB/s]"));
}

TEST(tqdm_bars_in_turn) {
    ASSERT_READING("tqdm", "1:0* 2:9 3:9* 4:11 5:11* 6:15", AT(1, BAR("0/9", "00:00<?")),
                   AT(2, BAR("9/9", "00:01<00:00") "\n"), AT(3, BAR("0/2", "00:00<?")),
                   AT(4, BAR("2/2", "00:01<00:00") "\n"), AT(5, BAR("0/9", "00:00<?")),
                   AT(6, BAR("4/9", "00:01<00:01")));
}

#define INNER(counts, times) "\n" BAR(counts, times) "\033[A"

TEST(tqdm_follows_the_inner_bar_even_with_the_same_total) {
    ASSERT_READING("tqdm", "1:0* 3:1 5:2 7:2* 9:3 11:5", AT(1, BAR("0/3", "00:00<?") INNER("0/3", "00:00<?")),
                   AT(3, INNER("1/3", "00:02<00:04")), AT(5, INNER("2/3", "00:04<00:02")),
                   AT(7, BAR("1/3", "00:06<00:12") INNER("0/3", "00:00<?")),
                   AT(9, INNER("1/3", "00:02<00:04")),
                   AT(11, INNER("3/3", "00:04<00:00") BAR("2/3", "00:10<00:05")));
}

TEST(tqdm_tells_bars_with_one_total_apart_by_their_age) {
    ASSERT_READING("tqdm", "21:0* 22:1", AT(20, BAR("1/9", "00:19<?")), AT(21, INNER("0/9", "00:00<?")),
                   AT(22, INNER("1/9", "00:01<?")), AT(23, BAR("2/9", "00:22<?")));
}

#define SLOW(count) BAR(count "/50", "00:00<?")
#define QUICK(count) INNER(count "/900", "00:00<?")

TEST(tqdm_moves_to_a_livelier_bar_and_stays_there) {
    ASSERT_READING("tqdm", "1:0* 2:1 5:2 6:2* 9:5 11:6", AT(1, SLOW("0")), AT(2, SLOW("1")),
                   AT(3, QUICK("0")), AT(4, QUICK("1")), AT(5, SLOW("2")), AT(6, QUICK("2")),
                   AT(7, QUICK("3")), AT(8, QUICK("4")), AT(9, QUICK("5")), AT(10, SLOW("3")),
                   AT(11, QUICK("6")));
}

#define FLASH INNER("0/2", "00:00<?") INNER("2/2", "00:00<00:00")

TEST(tqdm_follows_the_outer_bar_if_the_inner_only_flashes) {
    ASSERT_READING("tqdm", "1:0* 2:1 3:2", AT(1, BAR("0/50", "00:00<?") FLASH),
                   AT(2, BAR("1/50", "00:01<00:49") FLASH), AT(3, BAR("2/50", "00:02<00:48") FLASH));
}

#define STATS(start, time) start "size=N/A time=" time " bitrate=N/A speed=1.01x    \r"
#define BLOCK(start, time) start "bitrate=N/A\nout_time_ms=9000000\nout_time=" time "\nprogress=continue\n"

TEST(ffmpeg_counts_frames) {
    ASSERT_READING("ffmpeg", "1:1* 2:46 3:12345", AT(1, STATS("frame=    1 fps=0.0 q=0.0 ", "00:00:00.04")),
                   AT(2, STATS("frame=   46 fps= 30 q=-0.0 ", "N/A")),
                   AT(3, STATS("frame=12345 fps= 30 q=-1.0 L", "00:06:51.50")));
    ASSERT_READING("ffmpeg", "1:0* 2:46 3:90", AT(1, BLOCK("frame=0\nfps=0.00\n", "00:00:00.000000")),
                   AT(2, BLOCK("frame=46\nfps=30.00\n", "00:00:01.533333")),
                   ON_ERROR_AT(2, STATS("frame=   46 fps= 30 q=-0.0 ", "00:00:01.53")),
                   AT(3, BLOCK("frame=90\nfps=30.00\n", "00:00:09.000000")));
}

TEST(ffmpeg_counts_seconds_without_video) {
    ASSERT_READING("ffmpeg", "1:1.53* 2:3723.5", AT(1, BLOCK("", "00:00:01.533333")),
                   ON_ERROR_AT(1, STATS("", "00:00:01.53")),
                   AT(2, BLOCK("", "N/A") STATS("", "01:02:03.50")));
    ASSERT_READING("ffmpeg", "1:30* 2:60", AT(1, STATS("frame=    1 fps=0.0 q=0.0 ", "00:00:30.00")),
                   AT(2, BLOCK("frame=1\n", "00:01:00.000000")));
}

#define OLD(frame, status)                                                                                   \
    "Fra:" frame                                                                                             \
    " Mem:82.04M (Peak 90.00M) | Time:00:01.18 | Mem:0.84M, Peak:0.84M | Scene, Layer | " status "\n"
#define NEW(frame, status) "00:01.643  render           | Fra: " frame " | Mem: 2M | " status "\n"

TEST(blender_across_frames_layers_and_tiles) {
    ASSERT_READING("blender", "1:0* 2:12 3:128 5:129* 6:256", AT(1, OLD("1", "Sample 0/128")),
                   AT(2, OLD("1", "Updating Images 3/9") OLD("1", "Sample 12/128")),
                   AT(3, OLD("1", "Rendered 0/4 Tiles, Sample 128/128")),
                   AT(4, OLD("1", "Rendered 1/4 Tiles, Sample 128/128") "Saved: '1.png'\n"),
                   AT(5, OLD("1", "Path Tracing Sample 1/128")),
                   AT(6, OLD("1", "Rendering 128 / 128 samples")));
    ASSERT_READING("blender", "1:1* 2:16 3:32*", AT(1, NEW("1", "Sample 1/16")),
                   AT(2, NEW("1", "Sample 16/16")), AT(3, NEW("2", "Rendering 16 / 16 samples")));
    ASSERT_READING("blender", "1:1* 2:9", AT(1, OLD("7", "Rendered 1/9 Tiles")),
                   AT(2, OLD("7", "Path Tracing Tile 9/9")));
}

#define RATES(engine, prompt, generation, queue)                                                             \
    "(APIServer pid=1) INFO 01-02 03:04:05 [loggers.py:1] " engine "Avg prompt throughput: " prompt          \
    " tokens/s, Avg generation throughput: " generation " tokens/s, Running: 3 reqs, " queue                 \
    " reqs, GPU KV cache usage: 0.4%\n"
#define ENGINE(number, rate, waiting) RATES("Engine " number ": ", "0.0", rate, "Waiting: " waiting)

TEST(vllm_rates_cover_the_time_since_the_line_before) {
    ASSERT_READING("vllm", "5:0* 10:1000 15:1050~ 90:1150* 95:1250",
                   AT(5, RATES("", "9.0", "9.0", "Swapped: 0 reqs, Pending: 4")),
                   AT(10, RATES("", "195.5", "4.5", "Swapped: 0 reqs, Pending: 4")),
                   AT(15, RATES("", "0.0", "10.0", "Swapped: 7 reqs, Pending: 0")),
                   AT(90, RATES("", "0.0", "20.0", "Swapped: 0 reqs, Pending: 1")),
                   AT(95, RATES("", "0.0", "20.0", "Swapped: 0 reqs, Pending: 1")));
    ASSERT_READING("vllm", "10:0* 20:100 300:200* 310:300", AT(10, ENGINE("000", "10.0", "1")),
                   AT(20, ENGINE("000", "10.0", "1")), AT(30, ENGINE("000", "0.0", "0")),
                   AT(300, ENGINE("000", "10.0", "1")), AT(310, ENGINE("000", "10.0", "1")));
}

TEST(vllm_engines_add_up) {
    ASSERT_READING(
        "vllm", "10:0*~ 20:300 30:310~", AT(10, ENGINE("000", "1.0", "0") ENGINE("001", "1.0", "0")),
        AT(20, ENGINE("000", "10.0", "2") ENGINE("001", "20.0", "0")), AT(30, ENGINE("001", "1.0", "0")));
}

TEST(a_bad_pattern_is_explained) {
    part_error error;
    assert_null(progress_open("step ([0-9]+", &error));
    assert_contains(error.message, "position 12: missing closing parenthesis");
    assert_null(progress_open("tdqm", &error));
    assert_contains(error.message, "no group");
    assert_contains(error.message, "tqdm, ffmpeg");
}

static void assert_unseen(const char *pattern, const char *text, const char *phrase) {
    progress_reader *reader = progress_open(pattern, NULL);
    feed(reader, 1, text);
    progress_flush(reader, INFINITY);
    part_error error;
    assert_false(progress_check_seen(reader, &error));
    assert_contains(error.message, phrase);
    progress_close(reader);
}

TEST(missing_progress_is_explained) {
    assert_unseen("tqdm", "", "'tqdm' never matched; the program printed nothing");
    assert_unseen("step (\\d+)", "a\n\033[1mStep 1 é\xff\xc2\x9b\n \n", "last line was 'Step 1 é?\?\?'");
    assert_unseen("step (\\S+)", "a\nstep one\n", "line 2 of the program's standard output");
    assert_unseen("step (\\S+)", "step -4\n", "below 0");
    assert_unseen("step (\\d+)", "step 4\nstep 4\n", "never grew");
}

TEST(a_pattern_that_backtracks_is_given_up_line_by_line) {
    const char *pattern = "(\\d+) (?:a+)+b",
               *hard = "1 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa b\n";
    assert_unseen(pattern, hard, "backtracks");
    progress_reader *reader = progress_open(pattern, NULL);
    for (int i = 0; i < 100; i++) feed(reader, 1, hard);
    feed(reader, 2, "7 aaab\n");
    feed(reader, 3, "8 aaab\n");
    assert_marks(reader, "2:7* 3:8");
    assert_true(progress_check_seen(reader, NULL));
    progress_close(reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_count_grows_repeats_jumps_and_restarts),
        cmocka_unit_test(lines_that_arrive_together_make_one_mark),
        cmocka_unit_test(an_unfinished_line_is_taken_once_and_at_its_own_time),
        cmocka_unit_test(streams_do_not_mix),
        cmocka_unit_test(escapes_and_broken_text_are_passed_over),
        cmocka_unit_test(a_line_with_a_gap_in_it_is_not_read),
        cmocka_unit_test(a_match_is_found_anywhere_in_an_enormous_line),
        cmocka_unit_test(unread_marks_lose_no_work),
        cmocka_unit_test(tqdm_in_each_of_its_shapes),
        cmocka_unit_test(tqdm_bars_in_turn),
        cmocka_unit_test(tqdm_follows_the_inner_bar_even_with_the_same_total),
        cmocka_unit_test(tqdm_tells_bars_with_one_total_apart_by_their_age),
        cmocka_unit_test(tqdm_moves_to_a_livelier_bar_and_stays_there),
        cmocka_unit_test(tqdm_follows_the_outer_bar_if_the_inner_only_flashes),
        cmocka_unit_test(ffmpeg_counts_frames),
        cmocka_unit_test(ffmpeg_counts_seconds_without_video),
        cmocka_unit_test(blender_across_frames_layers_and_tiles),
        cmocka_unit_test(vllm_rates_cover_the_time_since_the_line_before),
        cmocka_unit_test(vllm_engines_add_up),
        cmocka_unit_test(a_bad_pattern_is_explained),
        cmocka_unit_test(missing_progress_is_explained),
        cmocka_unit_test(a_pattern_that_backtracks_is_given_up_line_by_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

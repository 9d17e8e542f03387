#include "base/number.h"
#include "capture/figures.h"
#include "commands.h"
#include "common/options.h"
#include "only_option.h"
#include "output.h"
#include "report/digest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INSPECT_VERSION = 1, MOST_PRINTED_STREAMS = 16 };

/* A trace counts its frames and its energy itself, which is more exact than its rows are. */
static bool count_trace(const char *path, capture_figures *figures, part_error *error) {
    static trace_digest digest;
    bool is_read = digest_read(&digest, path, error);
    if (is_read) {
        figures->frame_count = (int)fmin(digest.whole.frames.sum, INT_MAX);
        figures->mean_frame_ms = 1e3 / digest_fps(&digest);
        figures->duration_s = digest.whole.duration_s;
        figures->power_w = digest_power_w(&digest);
    }
    digest_free(&digest);
    return is_read;
}

static json_t *encode(const capture *read, const capture_figures *figures) {
    json_t *streams = json_array();
    for (int i = 0; i < (int)read->streams.count; i++) {
        const capture_stream *stream = &read->streams.items[i];
        json_array_append_new(
            streams,
            json_pack("{s:o, s:o, s:o, s:i, s:b}", "name", json_from_text_or_null(stream->name), "id",
                      json_from_text_or_null(stream->id), "swap_chain", json_from_text_or_null(stream->chain),
                      "rows", stream->row_count, "chosen", read->chosen < 0 || read->chosen == i));
    }
    json_t *root = json_pack("{s:s, s:i, s:i, s:i, s:b, s:o, s:o, s:i, s:b}", "format",
                             CAPTURE_FORMAT_NAMES[read->format], "version", INSPECT_VERSION, "frames",
                             figures->frame_count, "rows", figures->row_count, "sampled", figures->is_sampled,
                             "gpu", json_from_text_or_null(read->gpu_name), "limited_by",
                             json_from_text_or_null(BOUND_NAMES[figures->bound]), "missing_rows",
                             read->missing_rows, "cut_off", read->is_cut_off);
    const named_reading readings[] = {{"mean_frame_ms", figures->mean_frame_ms},
                                      {"p99_frame_ms", figures->p99_frame_ms},
                                      {"duration_s", figures->duration_s},
                                      {"mean_power_w", figures->power_w},
                                      {"mean_core_mhz", figures->core_mhz},
                                      {"mean_temperature_c", figures->temperature_c},
                                      {"gpu_busy", figures->busy},
                                      {"limit_fps", figures->held_fps}};
    json_set_readings(root, readings, COUNT_OF(readings));
    json_object_set_new(root, "streams", streams);
    return root;
}

static void print_reading(const char *label, double value, int decimals, const char *unit) {
    if (is_known(value)) printf("%-13s %s\n", label, format_figure(value, decimals, unit).text);
}

static void print_streams(const capture *read) {
    printf("\n%s; --only chooses one by name, id or address:\n",
           capture_is_log(read) ? "GPUs" : "Swap chains");
    for (int i = 0, printed = 0; i < (int)read->streams.count; i++) {
        const capture_stream *stream = &read->streams.items[i];
        if (i != read->chosen && ++printed > MOST_PRINTED_STREAMS) continue;
        printf("%c %8d rows  %-8s %s %s\n", i == read->chosen ? '*' : ' ', stream->row_count, stream->id,
               stream->name, stream->chain);
    }
    if (read->streams.count > MOST_PRINTED_STREAMS + 1) printf("  and more, which --json lists\n");
}

static void print(const capture *read, const capture_figures *figures) {
    static const char *const HOLDERS[BOUND_KINDS] = {NULL, "the GPU", "vsync", "a frame limiter",
                                                     "something other than the GPU"};
    printf("%-13s %s\n", "Format", CAPTURE_FORMAT_NAMES[read->format]);
    if (read->chosen >= 0 && *read->streams.items[read->chosen].name)
        printf("%-13s %s\n", capture_is_log(read) ? "GPU" : "Program",
               read->streams.items[read->chosen].name);
    if (*read->gpu_name) printf("%-13s %s\n", "GPU", read->gpu_name);
    if (figures->frame_count > 0)
        printf("%-13s %d%s\n", "Frames", figures->frame_count,
               figures->is_sampled ? ", sampled from more" : "");
    else
        printf("%-13s %d\n", "Readings", figures->row_count);
    print_reading("Duration", figures->duration_s, 1, " s");
    print_reading("Frame rate", 1e3 / figures->mean_frame_ms, 1, " fps");
    print_reading("Frame time", figures->mean_frame_ms, 2, " ms");
    print_reading("  99% within", figures->p99_frame_ms, 2, " ms");
    print_reading("Power", figures->power_w, 1,
                  read->chosen < 0 && read->streams.count > 1 ? " W, all GPUs together" : " W");
    print_reading("Clock", figures->core_mhz, 0, " MHz");
    print_reading("Temperature", figures->temperature_c, 0, " C");
    print_reading("GPU busy", 100 * figures->busy, 0, "%");
    if (figures->bound) printf("%-13s %s\n", "Rate set by", HOLDERS[figures->bound]);
    if (read->streams.count > 1) print_streams(read);
}

static const char *likest_card(const capture *read) {
    static const char *const LIKE[][2] = {{"Radeon", "rx7900xtx"}, {"AMD", "rx7900xtx"}, {"RTX 4", "rtx4080"},
                                          {"RTX 5", "rtx4080"},    {"H100", "h100"},     {"A100", "a100"},
                                          {"V100", "v100"}};
    for (int i = 0; i < COUNT_OF(LIKE); i++)
        if (strcasestr(*read->gpu_name ? read->gpu_name : read->streams.items->name, LIKE[i][0]))
            return LIKE[i][1];
    return "rtx3090";
}

/* With a saturated GPU, a saving is had only at a lower rate. */
static void suggest(const capture *read, const capture_figures *figures) {
    double busy = clamp(known_or(figures->busy, 1), 0.05, 1), part = busy > 0.8 ? 0.75 : 1;
    bool is_plain = !read->path[strspn(
        read->path, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-./_")];
    printf("\nTo simulate what PART would save at %s rate, on one of its own card models:\n"
           "  part compare --load %s --fps %.0f --demand %.2f --cards %s\n",
           part < 1 ? "three quarters of this" : "this", is_plain ? read->path : "FILE",
           clamp(part * known_or(1e3 / figures->mean_frame_ms, 10), 1, 1000), part * busy, likest_card(read));
}

int command_inspect(int argc, char **argv) {
    const char *only = NULL;
    bool json = false;
    const option_spec options[] = {ONLY_OPTION(only), {"json", NULL, "print JSON", .flag = &json}};
    const command_spec spec = {
        "part inspect",
        "FILE [OPTION]...",
        "Says what a capture holds. It may be from PresentMon, FrameView, OCAT, CapFrameX, MangoHud,\n"
        "`nvidia-smi --query-gpu` or `nvidia-smi dmon`, or be one of PART's loads or traces.",
        options,
        COUNT_OF(options),
        1,
        false};
    part_error error;
    capture read = {0};
    capture_figures figures;
    int first = options_parse(&spec, argc, argv, &error);
    bool is_read = first >= 0 &&
                   (first < argc || FAIL(&error, ERROR_INVALID, "give a file; see `part inspect --help`")) &&
                   capture_read(argv[first], only, &read, &error) &&
                   capture_measure(&read, &figures, &error) &&
                   (read.format != CAPTURE_TRACE || count_trace(argv[first], &figures, &error));
    int status = is_read ? EXIT_SUCCESS : fail_with(&error, EXIT_BAD_INPUT);
    if (is_read) capture_explain_rows(&read, &figures, &NOTES);
    if (is_read && json) status = print_json(encode(&read, &figures));
    if (is_read && !json) print(&read, &figures);
    if (is_read && !json && capture_is_foreign(read.format)) suggest(&read, &figures);
    capture_free(&read);
    return status;
}

#include "capture/capture.h"

#include "base/text.h"
#include "capture/capframex.h"
#include "capture/dmon.h"
#include "capture/tables.h"
#include "formats/encoding.h"

#include <stdlib.h>
#include <strings.h>

const char *const CAPTURE_FORMAT_NAMES[CAPTURE_FORMATS] = {
    "unknown",   "load",           "trace",    "presentmon", "frameview",      "ocat",
    "capframex", "capframex-json", "mangohud", "nvidia-smi", "nvidia-smi-dmon"};

/* JSON is held whole. */
enum { JSON_LIMIT_BYTES = 512 << 20, SNIFFED_BYTES = 1 << 17 };

typedef struct {
    capture_intake intake;
    bool has_begun;
    capture_table columns;
    table_reader reader;
    table_row *table;
    dmon_reader dmon;
    ARRAY(char) json;
} capture_source;

static bool is_json(const char *text, size_t size) {
    size_t at = 1;
    while (at < size && is_space(text[at])) at++;
    return size > 0 && *text == '{' && (at >= size || text[at] == '"' || text[at] == '}');
}

static bool begin(capture_source *source, const char *text, size_t size, part_error *error) {
    capture *read = source->intake.read;
    source->has_begun = true;
    while (size > 0 && is_space(*text)) text++, size--;
    size_t sniffed = size < SNIFFED_BYTES ? size : SNIFFED_BYTES;
    if (size > 0 && *text == '<' && memmem(text, sniffed, "<nvidia_smi_log>", strlen("<nvidia_smi_log>"))) {
        read->format = CAPTURE_NVIDIA_SMI;
        return FAIL(
            error, ERROR_INVALID,
            "%s is one snapshot from `nvidia-smi -q -x`; for a log, run: nvidia-smi -lms 100 --format=csv "
            "--query-gpu=timestamp,index,utilization.gpu,clocks.gr,power.draw",
            read->path);
    }
    if (is_json(text, sniffed))
        read->format = CAPTURE_CAPFRAMEX_JSON;
    else if (dmon_is_in(text, sniffed))
        read->format = CAPTURE_DMON;
    else
        source->table = table_begin(read->path, &source->reader, error);
    return read->format != CAPTURE_UNKNOWN || source->table;
}

static bool feed(void *context, const char *text, size_t size, part_error *error) {
    capture_source *source = context;
    const capture *read = source->intake.read;
    if (!source->has_begun && !begin(source, text, size, error)) return false;
    if (source->table) return table_feed(source->table, text, size, error);
    if (read->format == CAPTURE_DMON) return dmon_feed(&source->dmon, text, size, error);
    if (source->json.count + size > JSON_LIMIT_BYTES)
        return FAIL(error, ERROR_INVALID, "%s is over the limit of %d bytes for JSON", read->path,
                    JSON_LIMIT_BYTES);
    if (!ARRAY_RESERVE(source->json, size + 1)) return FAIL_MEMORY(error);
    memcpy(source->json.items + source->json.count, text, size);
    source->json.count += size;
    source->json.items[source->json.count] = '\0';
    return true;
}

static bool read_rows(capture *read, bool is_foreign_only, part_error *error) {
    capture_source source = {.intake.read = read};
    source.columns.intake = source.dmon.intake = &source.intake;
    source.columns.is_foreign_only = is_foreign_only;
    source.reader = capture_table_reader(&source.columns);
    bool is_read = text_file_stream(read->path, TABLE_LIMIT_BYTES, "save it as CSV", feed, &source, error);
    if (source.table)
        is_read = table_end(source.table, is_read);
    else if (is_read)
        is_read = read->format == CAPTURE_DMON
                      ? dmon_finish(&source.dmon, error)
                      : capframex_read(&source.intake, source.json.items, source.json.count, error);
    if (!is_read && error && error->kind == ERROR_INVALID && read->format == CAPTURE_UNKNOWN)
        error_append(
            error,
            " (a load is a CSV file with one frame_ms value for each frame; PART also reads PresentMon, "
            "FrameView, OCAT, CapFrameX, MangoHud and nvidia-smi logs with their headers)");
    hash_index_free(&source.intake.streams);
    free(source.json.items);
    return is_read;
}

static bool is_named(const capture_stream *stream, const char *wanted) {
    size_t length = strlen(wanted);
    return strcasecmp(stream->id, wanted) == 0 || strcasecmp(stream->chain, wanted) == 0 ||
           (strncasecmp(stream->name, wanted, length) == 0 &&
            (!stream->name[length] || strcasecmp(stream->name + length, ".exe") == 0));
}

/* The desktop presents all the time, and often more than the game. */
static double weight_of(const capture_stream *stream) {
    static const char *const DESKTOP[] = {"dwm", "explorer", "steamwebhelper", "gamescope"};
    for (int i = 0; i < COUNT_OF(DESKTOP); i++)
        if (is_named(stream, DESKTOP[i])) return 1e-9 * stream->row_count;
    return stream->row_count;
}

static bool choose_stream(capture *read, const char *wanted, part_error *error) {
    const capture_stream *streams = read->streams.items;
    read->chosen = -1;
    if (!wanted && capture_is_log(read)) return true;
    for (int i = 0; i < (int)read->streams.count; i++)
        if (streams[i].row_count > 0 && (!wanted || is_named(&streams[i], wanted)) &&
            (read->chosen < 0 || weight_of(&streams[i]) > weight_of(&streams[read->chosen])))
            read->chosen = i;
    return read->chosen >= 0 ||
           FAIL(error, ERROR_MISSING, "%s has no %s '%.100s'; `part inspect` lists those that it has",
                read->path, capture_is_log(read) ? "GPU" : "process", wanted);
}

/* A GPU that presents frames does some work, so a load that is always 0 is a sensor that was not read. */
static void forget_dead_sensor(capture *read) {
    for (size_t i = 0; i < read->rows.count; i++)
        if (read->rows.items[i].utilization > 0) return;
    for (size_t i = 0; i < read->rows.count; i++) read->rows.items[i].utilization = NAN;
}

static bool read_capture(const char *path, const char *wanted, bool is_foreign_only, capture *read,
                         part_error *error) {
    *read = (capture){.path = path};
    if (!read_rows(read, is_foreign_only, error)) return false;
    if (read->rows.count == 0)
        return FAIL(error, ERROR_INVALID, "%s has no %s under its header", path,
                    read->format >= CAPTURE_NVIDIA_SMI ? "readings" : "frames");
    if (!capture_is_log(read)) forget_dead_sensor(read);
    text_make_printable(read->gpu_name);
    for (capture_stream *stream = read->streams.items; stream < read->streams.items + read->streams.count;
         stream++) {
        text_make_printable(stream->name);
        text_make_printable(stream->id);
        text_make_printable(stream->chain);
    }
    return choose_stream(read, wanted, error);
}

bool capture_read(const char *path, const char *wanted, capture *read, part_error *error) {
    return read_capture(path, wanted, false, read, error);
}

bool capture_read_foreign(const char *path, const char *wanted, capture *read, part_error *error) {
    return read_capture(path, wanted, true, read, error);
}

void capture_free(capture *read) {
    free(read->rows.items);
    free(read->streams.items);
}

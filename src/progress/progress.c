#include "progress/progress.h"

#include "base/text.h"
#include "progress/preset.h"

#include <stdlib.h>
#include <string.h>

static const progress_preset *const PRESETS[] = {&PRESET_TQDM, &PRESET_FFMPEG, &PRESET_BLENDER, &PRESET_VLLM};

struct progress_reader {
    line_splitter lines;
    line_pattern *pattern;
    char name[QUOTE_BYTES];
    const progress_preset *preset; /* NULL for the user's own pattern */
    void *state;
    progress_marks marks;
    bool matched;
    part_error fault; /* of the latest match that held no count */
};

static void read_count(progress_reader *reader, const output_line *line) {
    double count = pattern_number(reader->pattern, 1, &reader->fault);
    if (count < 0) {
        error_set(&reader->fault, ERROR_INVALID, "the count is %g, and cannot be below 0", count);
        pattern_blame_line(line, &reader->fault);
    }
    marks_count(&reader->marks, line->time_s, count, reader->marks.unit);
}

static bool take_line(void *context, const output_line *line) {
    progress_reader *reader = context;
    if (!pattern_match(reader->pattern, line)) return false;
    reader->matched = true;
    if (reader->preset)
        reader->preset->read(reader->state, reader->pattern, line->time_s, &reader->marks);
    else
        read_count(reader, line);
    return true;
}

static const progress_preset *find_preset(const char *pattern) {
    for (int i = 0; i < COUNT_OF(PRESETS); i++)
        if (strcasecmp(pattern, PRESETS[i]->name) == 0) return PRESETS[i];
    return NULL;
}

bool progress_is_preset(const char *pattern) { return find_preset(pattern) != NULL; }

static bool prepare(progress_reader *reader, const char *pattern, part_error *error) {
    const progress_preset *preset = find_preset(pattern);
    TEXT_COPY(reader->name, pattern);
    reader->lines.taker = (line_taker){take_line, reader};
    reader->marks.unit = preset ? preset->unit : "units";
    reader->preset = preset;
    reader->state = preset ? calloc(1, preset->state_bytes) : NULL;
    if (preset && !reader->state) return FAIL_MEMORY(error);
    reader->pattern = pattern_open(preset ? preset->pattern : pattern, error);
    if (!reader->pattern && !strchr(pattern, '('))
        error_append(error, ", or name a preset: tqdm, ffmpeg, blender or vllm");
    return reader->pattern;
}

progress_reader *progress_open(const char *pattern, part_error *error) {
    progress_reader *reader = calloc(1, sizeof *reader);
    if (!reader) (void)FAIL_MEMORY(error);
    if (reader && prepare(reader, pattern, error)) return reader;
    progress_close(reader);
    return NULL;
}

void progress_close(progress_reader *reader) {
    if (!reader) return;
    pattern_close(reader->pattern);
    free(reader->state);
    free(reader);
}

void progress_feed(progress_reader *reader, const output_chunk *chunk) { lines_feed(&reader->lines, chunk); }

void progress_flush(progress_reader *reader, double now_s) {
    lines_flush(&reader->lines, now_s);
    if (reader->preset && reader->preset->flush) reader->preset->flush(reader->state, now_s, &reader->marks);
}

bool progress_next(progress_reader *reader, progress_mark *mark) { return marks_next(&reader->marks, mark); }

const char *progress_unit(const progress_reader *reader) { return reader->marks.unit; }

bool progress_check_seen(const progress_reader *reader, part_error *error) {
    if (reader->marks.grown) return true;
    if (!reader->matched) {
        pattern_explain_no_match(reader->pattern, reader->name, &reader->lines, error);
        return false;
    }
    if (reader->fault.kind != ERROR_NONE) return FAIL(error, reader->fault.kind, "%s", reader->fault.message);
    error_set(error, ERROR_MISSING, "the pattern matched, but its count never grew");
    lines_append_last(&reader->lines, error);
    return false;
}

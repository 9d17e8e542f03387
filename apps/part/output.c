#include "output.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "common/streams.h"
#include "gpu/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const notifier NOTES = {streams_say, "part"}, HURRIED_NOTES = {streams_say_if_room_soon, "part"};

void hold_note(void *notes, const char *line) {
    held_notes *held = notes;
    if (held->count < COUNT_OF(held->lines))
        text_format(held->lines[held->count++], sizeof *held->lines, "%s", line);
}

void release_notes(const held_notes *notes) {
    for (int i = 0; i < notes->count; i++) notify(&NOTES, "%s", notes->lines[i]);
}

int fail_with(const part_error *error, int status) {
    streams_say("part", error->message);
    return status;
}

int print_json(json_t *value) {
    char *text = json_to_text(value);
    json_decref(value);
    if (!text) return fail_with(&(part_error){ERROR_SYSTEM, "cannot encode the result as JSON"}, EXIT_FAILED);
    fputs(text, stdout);
    free(text);
    return EXIT_SUCCESS;
}

const char STANDARD_OUTPUT[] = "/dev/stdout";

const char *output_path(const char *path) { return path && strcmp(path, "-") == 0 ? STANDARD_OUTPUT : path; }

bool outputs_check(const named_file *files, int count, part_error *error) {
    for (const named_file *file = files; file < files + count; file++) {
        if (!file->path) continue;
        for (const named_file *other = file + 1; other < files + count; other++)
            if (other->path && !(file->is_input && other->is_input) && file_is_same(file->path, other->path))
                return FAIL(error, ERROR_INVALID, "%s and %s name the same file; give each its own",
                            file->option, other->option);
        /* Standard output is open already, and may be a file or terminal that this user could not open. */
        if (!file->is_input && file->path != STANDARD_OUTPUT && !file_check_writable(file->path, error))
            return false;
    }
    return true;
}

bool check_may_apply(bool apply, part_error *error) {
    return !apply || !gpu_writes_forbidden() ||
           FAIL(error, ERROR_DENIED,
                "--apply is refused because PART_READ_ONLY is set; unset it, or leave out --apply");
}

figure format_figure(double value, int decimals, const char *unit) {
    figure result = {"unknown"};
    if (isfinite(value)) TEXT_FORMAT(result.text, "%.*f%s", decimals, value, unit);
    return result;
}

void exit_at_once(int status) { _Exit(fflush(stdout) == 0 ? status : EXIT_FAILED); }

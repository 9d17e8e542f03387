#include "output.h"

#include "base/number.h"
#include "base/text.h"
#include "common/streams.h"

#include <stdio.h>
#include <stdlib.h>

const notifier NOTES = {streams_say, "part"}, HURRIED_NOTES = {streams_say_if_room_soon, "part"};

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

figure format_figure(double value, int decimals, const char *unit) {
    figure result = {"unknown"};
    if (isfinite(value)) TEXT_FORMAT(result.text, "%.*f%s", decimals, value, unit);
    return result;
}

void exit_at_once(int status) { _Exit(fflush(stdout) == 0 ? status : EXIT_FAILED); }

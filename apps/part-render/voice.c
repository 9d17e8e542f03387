#include "voice.h"

#include "progress.h"

#include "base/text.h"
#include "cluster/launch/beacon.h"

#include <stdarg.h>
#include <stdio.h>

static const char *token;
static char speaker[32];

void voice_begin(const cluster_settings *cluster) {
    token = cluster->token;
    if (cluster->rank != COORDINATOR) TEXT_FORMAT(speaker, "rank %d: ", cluster->rank);
}

void voice_say(const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_make_printable(line);
    progress_clear();
    if (token)
        beacon_send(token, (beacon){BEACON_SAY, .text = line});
    else
        fprintf(stderr, "%s\n", line);
}

static void pass_on(void *context, const char *line) {
    (void)context;
    voice_say("%s", line);
}

static void warn(void *context, const char *line) {
    (void)context;
    voice_say("part-render: warning: %s%s", speaker, line);
}

const notifier LINES = {pass_on, NULL}, WARNINGS = {warn, NULL};

int voice_complain(const part_error *error, int status) {
    voice_say("part-render: %s%s", speaker, error->message);
    return status;
}

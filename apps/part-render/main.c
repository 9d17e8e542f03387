/* part-render: a path tracer that PART can govern. */
#include "frames.h"
#include "interrupt.h"
#include "progress.h"

#include "base/text.h"
#include "render/builtin/catalog.h"

#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static void print_line(const char *label, const char *text) {
    char line[1024];
    TEXT_COPY(line, text);
    text_make_printable(line);
    progress_clear();
    fprintf(stderr, "part-render: %s%s\n", label, line);
}

static void warn(void *context, const char *line) {
    (void)context;
    print_line("warning: ", line);
}

static const notifier WARNINGS = {warn, NULL};

static int complain(const part_error *error, int status) {
    print_line("", error->message);
    return status;
}

static int print_facts(const render_settings *settings) {
    if (settings->version) puts("part-render " PART_VERSION);
    for (const catalog_entry *entry = CATALOG; settings->list_scenes && entry->name; entry++)
        printf("%-12s %s\n", entry->name, entry->description);
    if (settings->list_devices) devices_print(settings, &WARNINGS);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    part_error error = {0};
    render_settings settings;
    if (!settings_parse(argc, argv, &settings, &error) || !stage_check_name(settings.scene, &error))
        return complain(&error, EXIT_USAGE);
    if (settings.version || settings.list_scenes || settings.list_devices) return print_facts(&settings);
    render_stage stage;
    device_set devices = {0};
    bool done = stage_prepare(&stage, &settings, &WARNINGS, &error) &&
                devices_open(&devices, &settings, &stage.scene, &WARNINGS, &error) &&
                frames_render(&stage, &devices, &WARNINGS, &error);
    devices_close(&devices);
    scene_free(&stage.scene);
    int status = done ? EXIT_SUCCESS : complain(&error, EXIT_FAILURE);
    interrupt_deliver();
    return status;
}

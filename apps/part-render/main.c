/* part-render: a path tracer that PART can govern, on one machine or many. */
#include "delegate.h"
#include "devices.h"
#include "interrupt.h"
#include "join.h"
#include "solo.h"
#include "stage.h"
#include "voice.h"

#include "render/builtin/catalog.h"

#include <stdio.h>
#include <stdlib.h>

static int print_facts(const render_settings *settings) {
    if (settings->version) puts("part-render " PART_VERSION);
    for (const catalog_entry *entry = CATALOG; settings->list_scenes && entry->name; entry++)
        printf("%-12s %s\n", entry->name, entry->description);
    if (settings->list_devices) devices_print(settings, &WARNINGS);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* With --hosts, the files may be on another machine. A rank checks its own once it can tell the others. */
static bool check_files(const render_settings *settings, part_error *error) {
    const cluster_settings *cluster = &settings->cluster;
    if (cluster->role == ROLE_RANK || cluster->hosts) return true;
    digest key;
    bool usable = settings_check_outputs(settings, error) &&
                  (!cluster->key_path || seal_read_key(cluster->key_path, &key, error));
    sodium_memzero(&key, sizeof key);
    return usable;
}

static int run(int argc, char **argv, char *const *arguments) {
    static render_settings settings; /* a thread that hangs may outlive this function */
    part_error error = {0};
    if (sodium_init() < 0)
        return voice_complain(&(part_error){ERROR_SYSTEM, "libsodium did not start"}, EXIT_FAILURE);
    if (!settings_parse(argc, argv, &settings, &error) || !check_files(&settings, &error) ||
        !stage_check_name(settings.scene, &error))
        return voice_complain(&error, EXIT_USAGE);
    if (settings.version || settings.list_scenes || settings.list_devices) return print_facts(&settings);
    voice_begin(&settings.cluster);
    if (settings.cluster.role == ROLE_LAUNCHER) return delegate_to_launcher(&settings, arguments);
    if (delegate_needs_governor(&settings)) return delegate_to_governor(&settings, arguments);
    return settings.cluster.role == ROLE_ALONE ? solo_render(&settings) : join_cluster(&settings, NULL);
}

int main(int argc, char **argv) {
    /* Parsing reorders the arguments and cuts up lists, and other processes need them as they were. */
    char **arguments = calloc((size_t)argc, sizeof *arguments);
    bool copied = arguments != NULL;
    for (int i = 1; i < argc && copied; i++) copied = (arguments[i - 1] = strdup(argv[i])) != NULL;
    int status = copied ? run(argc, argv, arguments)
                        : voice_complain(&(part_error){ERROR_SYSTEM, "out of memory"}, EXIT_FAILURE);
    for (int i = 0; arguments && i < argc; i++) free(arguments[i]);
    free(arguments);
    interrupt_deliver();
    return status;
}

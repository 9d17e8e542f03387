#include "base/text.h"
#include "broker/connection.h"
#include "common/options.h"
#include "common/streams.h"
#include "daemon/daemon.h"
#include "daemon/settings.h"
#include "govern/guardian.h"
#include "gpu/journal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_FAILED = 1, EXIT_BAD_INPUT = 2 };

static const notifier LOG = {streams_say_if_room_now, "partd"};

static int fail_with(const part_error *error, int status) {
    streams_say("partd", error->message);
    return status;
}

static int check_config(const daemon_options *options) {
    daemon_config config;
    part_error error;
    if (!settings_read(options, &config, &error)) return fail_with(&error, EXIT_BAD_INPUT);
    daemon_config_free(&config);
    return EXIT_SUCCESS;
}

static int serve(int argc, char **argv) {
    /* A thread that is stuck in a driver outlives this function. */
    static daemon_options settings;
    static char state[PATH_MAX];
    bool only_check = false, show_version = false;
    const option_spec options[] = {
        {"config", "FILE", "the INI file; without this, " DAEMON_DEFAULT_CONFIG " if it exists",
         .text = &settings.config_path},
        {"check", NULL, "only check the file", .flag = &only_check},
        {"budget", "WATTS", "keep all cards' power together within this", .number = &settings.budget_w,
         .low = 1, .high = 1e5},
        {"max-temp", "C", "keep each card's temperature under this", .number = &settings.max_temperature_c,
         .low = 30, .high = 120},
        {"metrics-port", "PORT", "serve Prometheus metrics there", .integer = &settings.metrics_port,
         .low = 1, .high = 65535},
        {"version", NULL, "show the version", .flag = &show_version},
    };
    const command_spec spec = {
        "partd",
        "[OPTION]...",
        "Sets clocks and caps for `part run --apply` and `part tune`, so that they need no root, and keeps "
        "jobs\n"
        "from slowing each other. It stays in the foreground, listens at PART_SOCKET or " PARTD_DEFAULT_SOCKET
        ",\n"
        "reads its file again on SIGHUP, and gives every card back when it ends. Options win over the file.",
        options,
        COUNT_OF(options),
        0,
        false};
    part_error error;
    if (options_parse(&spec, argc, argv, &error) < 0) return fail_with(&error, EXIT_BAD_INPUT);
    if (show_version) return printf("partd %s\n", PART_VERSION) < 0;
    settings.config_is_optional = !settings.config_path;
    if (!settings.config_path) settings.config_path = DAEMON_DEFAULT_CONFIG;
    int status = check_config(&settings);
    if (only_check || status != EXIT_SUCCESS) return status;
    settings.socket_path = partd_socket_path();
    if (!settings.socket_path)
        return fail_with(&(part_error){ERROR_INVALID,
                                       "set PART_SOCKET to a path: it is empty, or PART_SYSFS_ROOT or "
                                       "PART_NVML_LIBRARY replaces the drivers"},
                         EXIT_BAD_INPUT);
    if (!state_folder(state, &error)) return fail_with(&error, EXIT_BAD_INPUT);
    settings.state = state;
    settings.log = LOG;
    /* These choose a program's cards; the machine's limits are about all of them. */
    unsetenv("CUDA_VISIBLE_DEVICES");
    unsetenv("ROCR_VISIBLE_DEVICES");
    unsetenv("HIP_VISIBLE_DEVICES");
    return daemon_serve(&settings, &error) ? EXIT_SUCCESS : fail_with(&error, EXIT_FAILED);
}

int main(int argc, char **argv) {
    streams_fill_closed();
    part_error error;
    if (argc < 2 || strcmp(argv[1], GUARDIAN_COMMAND) != 0) return serve(argc, argv);
    return guardian_serve(argc - 2, argv + 2, &LOG, &error) ? EXIT_SUCCESS : fail_with(&error, EXIT_FAILED);
}

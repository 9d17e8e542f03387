#include "base/number.h"
#include "commands.h"
#include "common/streams.h"
#include "govern/guardian.h"
#include "govern/relay.h"
#include "output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *purpose;
    int (*run)(int argc, char **argv);
} COMMANDS[] = {
    {"devices", "show each GPU, and what PART can control on it", command_devices},
    {"doctor", "say what works on this machine, and how to enable the rest", command_doctor},
    {"top", "watch the GPUs and partd's jobs", command_top},
    {"run", "hold a frame rate, or run a batch job, at the fewest watts", command_run},
    {"record", "write the GPUs' readings to a trace, with or without a program", command_record},
    {"inspect", "say what a capture from another tool holds", command_inspect},
    {"report", "draw traces and captures as an HTML report", command_report},
    {"tune", "find a program's most efficient power cap and clocks", command_tune},
    {"analyze", "recommend settings from sweeps or HEPscore reports, and write a report", command_analyze},
    {"restore", "put back any settings that a run left behind", command_restore},
    {"compare", "compare policies on simulated cards", command_compare},
    {"forecast", "print the forecaster's predictions for a capture", command_forecast},
    {"train", "train or fine-tune the forecaster and the learned policies", command_train},
    {"demo", "render a scene, simulate three unlike GPUs, and write a report", command_demo},
    {"experiment", "rerun the published study in the simulator", command_experiment},
};

static void print_usage(FILE *stream) {
    fprintf(stream, "PART runs GPU work at the fewest watts that still meet its target.\n\n"
                    "Usage: part COMMAND [OPTION]...\n\nCommands:\n");
    for (int i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(stream, "  %-11s %s\n", COMMANDS[i].name, COMMANDS[i].purpose);
    fprintf(stream,
            "\n`part COMMAND --help` lists a command's options. `part --version` shows the version.\n");
}

static int dispatch(int argc, char **argv) {
    char *help[] = {argc > 1 ? argv[1] : NULL, "--help", NULL};
    if (argc == 2 && strcmp(argv[0], "help") == 0) argv = help;
    const char *name = argv[0];
    part_error error;
    for (int i = 0; i < COUNT_OF(COMMANDS); i++)
        if (strcmp(name, COMMANDS[i].name) == 0) return COMMANDS[i].run(argc, argv);
    if (strcmp(name, GUARDIAN_COMMAND) == 0)
        return guardian_serve(argc - 1, argv + 1, &HURRIED_NOTES, &error) ? EXIT_SUCCESS
                                                                          : fail_with(&error, EXIT_FAILED);
    if (strcmp(name, RELAY_COMMAND) == 0)
        return relay_serve(&error) ? EXIT_SUCCESS : fail_with(&error, EXIT_FAILED);
    if (strcmp(name, "--version") == 0) {
        printf("part %s\n", PART_VERSION);
    } else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(stdout);
    } else {
        error_set(&error, ERROR_INVALID, "unknown %s '%s'; see `part --help`",
                  *name == '-' ? "option" : "command", name);
        return fail_with(&error, EXIT_BAD_INPUT);
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    streams_fill_closed();
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    part_error error;
    error_set_errno(&error, "cannot write to standard output");
    return fail_with(&error, EXIT_FAILED);
}

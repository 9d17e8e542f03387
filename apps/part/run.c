#include "base/file.h"
#include "commands.h"
#include "common/options.h"
#include "govern/child.h"
#include "govern/session.h"
#include "govern/signals.h"
#include "method_options.h"
#include "output.h"
#include "run_summary.h"

#include <limits.h>
#include <string.h>

static bool choose(run_config *config, const char *policy, const char *control, part_error *error) {
    if (!is_known(config->fps))
        return FAIL(error, ERROR_INVALID, "give a target, such as --fps 60; see `part run --help`");
    if (!config->program[0])
        return FAIL(error, ERROR_INVALID, "give a program to run: part run --fps 60 -- PROGRAM");
    if (policy_find(policy) < 0)
        return FAIL(error, ERROR_INVALID,
                    "unknown policy '%s'; choose part, simple, limiter, static or paper", policy);
    config->policy = (policy_kind)policy_find(policy);
    if (!binding_find_choice(control, &config->control, error)) return false;
    return !config->apply || !gpu_writes_forbidden() ||
           FAIL(error, ERROR_DENIED,
                "--apply is refused because PART_READ_ONLY is set; unset it, or leave out --apply");
}

static bool check_outputs(const run_config *config, const char *summary_path, part_error *error) {
    if (summary_path && config->trace_path && file_is_same(summary_path, config->trace_path))
        return FAIL(error, ERROR_INVALID, "--summary and --trace name the same file; give each its own");
    privilege_begin_user_files(config->user);
    bool writable = (!summary_path || file_check_writable(summary_path, error)) &&
                    (!config->trace_path || file_check_writable(config->trace_path, error));
    privilege_end_user_files(config->user);
    return writable;
}

static bool choose_method(run_config *config, method_request *request, part_error *error) {
    privilege_begin_user_files(config->user);
    bool chosen = method_choose(request, &config->method, error);
    privilege_end_user_files(config->user);
    return chosen;
}

int command_run(int argc, char **argv) {
    /* A thread that is stuck in a driver outlives this function. */
    static char state[PATH_MAX];
    static invoking_user user;
    static run_summary summary;
    static method_request learned;
    run_config config = {.fps = UNKNOWN, .state = state, .user = &user, .notes = HURRIED_NOTES};
    const char *policy = "part", *control = "auto", *summary_path = NULL;
    option_list names = {0};
    const option_spec options[] = {
        {"fps", "N", "the frame rate to hold", .number = &config.fps, .low = MIN_FPS, .high = MAX_FPS},
        {"apply", NULL, "change clocks and caps; without it, only pace and say what would be set",
         .flag = &config.apply},
        {"gpu", "ID", "govern this card: its number, id or PCI address (repeatable)", .list = &names},
        {"policy", "NAME", "part (the default), paper, simple, limiter or static", .text = &policy},
        {"control", "WHAT", "auto (clocks, else caps; the default), clocks or caps", .text = &control},
        METHOD_OPTIONS(learned),
        {"summary", "FILE", "write the summary as JSON; - is standard output", .text = &summary_path},
        {"trace", "FILE", "write each GPU's readings and settings over time as CSV",
         .text = &config.trace_path},
    };
    const command_spec spec = {
        "part run",
        "--fps N [OPTION]... -- PROGRAM [ARGUMENT]...",
        "Runs a program that uses libpart, and holds its frame rate with the least GPU energy.\n"
        "The owner's settings come back however the run ends.\n"
        "Exits with the program's status, or 125 if PART itself fails.",
        options,
        COUNT_OF(options),
        INT_MAX,
        true};
    part_error error;
    int first = options_parse(&spec, argc, argv, &error);
    if (first < 0) return fail_with(&error, EXIT_PART_FAILED);
    config.program = argv + first;
    if (summary_path && strcmp(summary_path, "-") == 0) summary_path = "/dev/stdout";
    config.selection = (gpu_selection){names.items, names.count};
    if (!choose(&config, policy, control, &error) || !privilege_find_invoker(&user, &error) ||
        !check_outputs(&config, summary_path, &error) || !choose_method(&config, &learned, &error) ||
        (!state_folder(state, &error) && config.apply))
        return fail_with(&error, EXIT_PART_FAILED);

    if (!session_run(&config, &summary, &error)) return fail_with(&error, summary.exit_status);
    print_run_summary(&config, &summary);
    privilege_begin_user_files(&user);
    bool written =
        !summary_path || json_write_file(summary_path, encode_run_summary(&config, &summary), &error);
    privilege_end_user_files(&user);
    /* A shell stops a script after Ctrl-C only if the command itself dies of it. */
    if (written && summary.interrupted && summary.end_signal == SIGINT) signals_take(SIGINT);
    return written ? summary.exit_status
                   : fail_with(&error, summary.exit_status ? summary.exit_status : EXIT_PART_FAILED);
}

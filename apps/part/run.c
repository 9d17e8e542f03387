#include "base/text.h"
#include "commands.h"
#include "common/options.h"
#include "govern/child.h"
#include "govern/program_name.h"
#include "govern/session.h"
#include "govern/signals.h"
#include "method_options.h"
#include "objective_options.h"
#include "output.h"
#include "run_goals.h"
#include "run_summary.h"

#include <limits.h>
#include <string.h>

/* The options that are not yet in the config. */
typedef struct {
    const char *policy, *control, *slowdown, *progress, *summary_path;
    run_goal goal;
    bool no_profiles, quiet;
    method_request learned;
} run_request;

static bool check_kind(const run_config *config, const run_request *request, part_error *error) {
    const method_request *learned = &request->learned;
    if (config->kind != RUN_FRAMES &&
        (request->policy || learned->weights_path || learned->forecast || learned->margin))
        return FAIL(error, ERROR_INVALID, "--policy, --weights, --forecast and --margin go only with --fps");
    bool has_limits = config->budget_w > 0 || config->max_temperature_c > 0;
    if (config->kind != RUN_FRAMES && (config->measure || config->no_hooks))
        return FAIL(error, ERROR_INVALID, "--measure and --no-hooks go only with --fps");
    if (config->kind != RUN_FRAMES && has_limits && !config->apply)
        return FAIL(error, ERROR_INVALID,
                    "--budget and --max-temp need --apply here, as a job without frames cannot be paced");
    if (config->measure && has_limits)
        return FAIL(error, ERROR_INVALID,
                    "--measure would break --budget and --max-temp half of the time; measure without them");
    if (config->measure && !config->apply)
        return FAIL(error, ERROR_INVALID,
                    "--measure needs --apply, as without it PART is only a frame limiter");
    if (config->kind == RUN_FRAMES && request->progress)
        return FAIL(error, ERROR_INVALID,
                    "--progress cannot go with --fps, which follows frames; for a batch job, give --slowdown "
                    "5%% instead");
    if (config->policy == POLICY_STATIC && has_limits)
        return FAIL(
            error, ERROR_INVALID,
            "--policy static neither paces nor sets anything, so it cannot hold --budget or --max-temp");
    return config->kind == RUN_BATCH || config->batch.host_w == 0 ||
           FAIL(error, ERROR_INVALID, "--host-watts goes only with --slowdown");
}

static bool choose_goals(run_config *config, run_request *request, power_watch *watch, part_error *error) {
    run_goal *flags = &request->goal;
    if (is_known(flags->fps) + (request->slowdown != NULL) + (config->profile_path != NULL) > 1)
        return FAIL(
            error, ERROR_INVALID,
            "give only one target: --fps 60, --slowdown 5%% or --profile FILE; see `part run --help`");
    if (request->slowdown && !slowdown_parse(request->slowdown, &flags->slowdown, error)) return false;
    if (config->name && !*config->name) return FAIL(error, ERROR_INVALID, "--name is empty");
    if (!config->name) config->name = config->program[0] ? program_name(config->program) : "";
    if (!run_goals_settle(config, flags, !request->no_profiles, watch, error)) return false;
    const char *preset = watch->goals[watch->source].progress;
    if (!request->progress && *preset && config->kind != RUN_FRAMES) request->progress = preset;
    return true;
}

static bool choose(run_config *config, run_request *request, power_watch *watch, part_error *error) {
    int policy = request->policy ? policy_find(request->policy) : POLICY_PART;
    if (policy < 0)
        return FAIL(error, ERROR_INVALID,
                    "unknown policy '%s'; choose part, simple, limiter, static or paper", request->policy);
    config->policy = (policy_kind)policy;
    if (!choose_goals(config, request, watch, error) || !check_kind(config, request, error)) return false;
    if (!config->program[0])
        return FAIL(error, ERROR_INVALID, "give a program to run: part run [OPTION]... -- PROGRAM");
    return binding_find_choice(request->control, &config->control, error) &&
           check_may_apply(config->apply, error);
}

static bool check_outputs(const run_config *config, const run_request *request, part_error *error) {
    const named_file files[] = {{"--summary", request->summary_path, false},
                                {"--trace", config->trace_path, false},
                                {"--weights", request->learned.weights_path, true},
                                {"--profile", config->profile_path, true}};
    return outputs_check(files, COUNT_OF(files), error);
}

static bool read_inputs(run_config *config, run_request *request, part_error *error) {
    if (config->kind == RUN_FRAMES) return method_choose(&request->learned, &config->method, error);
    if (config->profile_path && !tuned_profile_read(config->profile_path, &config->profile, error))
        return false;
    text_make_printable(config->profile.gpu);
    if (request->progress) config->progress = progress_open(request->progress, error);
    return config->progress || !request->progress;
}

static bool open_files(run_config *config, run_request *request, part_error *error) {
    privilege_begin_user_files(config->user);
    bool opened = check_outputs(config, request, error) && read_inputs(config, request, error);
    privilege_end_user_files(config->user);
    return opened;
}

static bool parse(int argc, char **argv, run_config *config, run_request *request, part_error *error) {
    static option_list names;
    const option_spec options[] = {
        {"fps", "N", "the frame rate to hold", .number = &request->goal.fps, .low = MIN_FPS, .high = MAX_FPS},
        {"slowdown", "P%", "for a batch job: the throughput that may be lost", .text = &request->slowdown},
        {"profile", "FILE", "hold the setting that `part tune` found", .text = &config->profile_path},
        {"apply", NULL, "change clocks and caps; without it, only watch, and pace frames",
         .flag = &config->apply},
        {"progress", "PATTERN",
         "progress in the output: tqdm, ffmpeg, blender, vllm, or a pattern that captures a count",
         .text = &request->progress},
        {"host-watts", "WATTS", "with --slowdown, count this much for the rest of the machine",
         .number = &config->batch.host_w, .high = 1e5},
        {"budget", "WATTS", "keep the cards' power together within this", .number = &request->goal.budget_w,
         .low = MIN_BUDGET_W, .high = MAX_BUDGET_W},
        {"max-temp", "C", "keep each card's temperature under this",
         .number = &request->goal.max_temperature_c, .low = MIN_HEAT_LIMIT_C, .high = MAX_HEAT_LIMIT_C},
        {"priority", "N", "this job's weight among your own, under partd's budget; 1 by default",
         .number = &request->goal.priority, .low = MIN_PRIORITY, .high = MAX_PRIORITY},
        {"name", "NAME", "what to call the program, for profiles.conf and partd", .text = &config->name},
        {"no-profiles", NULL, "ignore profiles.conf and partd's profiles", .flag = &request->no_profiles},
        {"measure", NULL, "with --fps, alternate with a frame limiter alone, and report the measured saving",
         .flag = &config->measure},
        {"no-hooks", NULL, "with --fps, follow only libpart, not the program's Vulkan or OpenGL frames",
         .flag = &config->no_hooks},
        {"gpu", "ID", "govern this card: its number, id or PCI address (repeatable)", .list = &names},
        {"policy", "NAME", "part (the default), paper, simple, limiter or static", .text = &request->policy},
        {"control", "WHAT", "auto (clocks, else caps; the default), clocks or caps",
         .text = &request->control},
        METHOD_OPTIONS(request->learned),
        {"summary", "FILE", "write the summary as JSON; - is standard output",
         .text = &request->summary_path},
        {"quiet", NULL, "print no summary at the end", .flag = &request->quiet},
        {"trace", "FILE", "write each GPU's readings and settings over time as CSV",
         .text = &config->trace_path},
    };
    const command_spec spec = {
        "part run",
        "[--fps N | --slowdown P% | --profile FILE] [OPTION]... -- PROGRAM [ARGUMENT]...",
        "Runs a program with the least GPU energy that holds its frame rate, or that slows it by no more\n"
        "than you allow; or under a tuned setting. The owner's settings come back however the run ends.\n"
        "What the options leave open comes from ~/.config/part/profiles.conf, then from partd's profiles.\n"
        "Exits with the program's status, or 125 if PART itself fails.",
        options,
        COUNT_OF(options),
        INT_MAX,
        true};
    int first = options_parse(&spec, argc, argv, error);
    if (first < 0) return false;
    config->program = argv + first;
    config->selection = (gpu_selection){names.items, names.count};
    request->summary_path = output_path(request->summary_path);
    return true;
}

int command_run(int argc, char **argv) {
    /* A thread that is stuck in a driver outlives this function. */
    static char state[PATH_MAX];
    static invoking_user user;
    static run_summary summary;
    static run_request request = {.control = "auto"};
    static run_config config;
    static power_watch watch;
    request.goal = NO_GOAL;
    config = (run_config){.state = state, .user = &user, .notes = HURRIED_NOTES};
    part_error error;
    if (!parse(argc, argv, &config, &request, &error) || !privilege_find_invoker(&user, &error) ||
        !choose(&config, &request, &watch, &error) || !open_files(&config, &request, &error) ||
        (!state_folder(state, &error) && config.apply))
        return fail_with(&error, EXIT_PART_FAILED);

    run_goals_announce(&watch);
    if (!session_run(&config, &summary, &error)) return fail_with(&error, summary.exit_status);
    /* Had the program met the full disk itself, it would have failed. */
    if (summary.lost_output.kind != ERROR_NONE)
        summary.exit_status =
            fail_with(&summary.lost_output, summary.exit_status ? summary.exit_status : EXIT_PART_FAILED);
    if (!request.quiet) print_run_summary(&config, &summary);
    privilege_begin_user_files(&user);
    bool written = !request.summary_path ||
                   json_write_file(request.summary_path, encode_run_summary(&config, &summary), &error);
    privilege_end_user_files(&user);
    /* A shell stops a script after Ctrl-C only if the command itself dies of it. */
    if (written && summary.interrupted && summary.end_signal == SIGINT) signals_take(SIGINT);
    return written ? summary.exit_status
                   : fail_with(&error, summary.exit_status ? summary.exit_status : EXIT_PART_FAILED);
}

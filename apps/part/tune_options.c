#include "tune_options.h"

#include "base/text.h"
#include "objective_options.h"
#include "output.h"

#include <string.h>

enum { DEFAULT_TRIALS = 10, DEFAULT_REPEATS = 3, DEFAULT_WARM_UPS = 1, DEFAULT_STEPS = 10, NOT_GIVEN = -1 };
static const char *const AXIS_NAMES[] = {
    [LIMIT_MEMORY] = "memory", [LIMIT_CORE] = "core", [LIMIT_CAP] = "cap"};
static const char *const VALUE_OPTIONS[] = {
    [LIMIT_MEMORY] = "memory-clocks", [LIMIT_CORE] = "core-clocks", [LIMIT_CAP] = "caps"};

typedef struct {
    option_list sweep, search, values[LIMIT_KINDS];
    int steps;
} space_options;

static bool read_values(const option_list *list, limit_kind kind, tune_axis *axis, part_error *error) {
    for (int i = 0; i < list->count; i++, axis->count++) {
        char number[32];
        bool fits = TEXT_COPY(number, list->items[i]);
        char *last = number + strlen(number) - 1;
        axis->is_percent[i] = *last == '%';
        if (axis->is_percent[i]) *last = '\0';
        if (!fits || !text_to_number(number, &axis->values[i]) || axis->values[i] <= 0)
            return FAIL(error, ERROR_INVALID, "--%s takes %s or percentages, such as %s,70%%, not '%s'",
                        VALUE_OPTIONS[kind], kind == LIMIT_CAP ? "watts" : "MHz",
                        kind == LIMIT_CAP ? "150" : "1200", list->items[i]);
    }
    return true;
}

static bool choose_axes(const space_options *options, tune_config *config, part_error *error) {
    const option_list *named = options->sweep.count > 0 ? &options->sweep : &options->search;
    tune_axis *axes = config->space.axes;
    for (int i = 0; i < named->count; i++) {
        int kind = text_find(named->items[i], AXIS_NAMES, LIMIT_KINDS);
        if (kind < 0)
            return FAIL(error, ERROR_INVALID, "--%s takes cap, core or memory, not '%s'",
                        named == &options->sweep ? "sweep" : "search", named->items[i]);
        axes[kind].wanted = true;
    }
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        if (!read_values(&options->values[kind], kind, &axes[kind], error)) return false;
        axes[kind].wanted |= axes[kind].count > 0;
        config->axes_chosen |= axes[kind].wanted;
    }
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) axes[kind].wanted |= !config->axes_chosen;
    /* Finding out whether a lock is allowed can take one, which would erase the owner's own. */
    if (!axes[LIMIT_CORE].wanted && !axes[LIMIT_MEMORY].wanted) config->run.control = USE_CAPS;
    return true;
}

static bool choose_space(const space_options *options, tune_config *config, part_error *error) {
    if (options->sweep.count > 0 && options->search.count > 0)
        return FAIL(error, ERROR_INVALID, "give --sweep or --search, not both");
    if (options->sweep.count > 0 && config->trials != NOT_GIVEN)
        return FAIL(error, ERROR_INVALID,
                    "a full sweep tries every setting, so it takes --steps, not --trials");
    if (!choose_axes(options, config, error)) return false;
    bool sweeps = config->axes_chosen && options->search.count == 0 && config->trials == NOT_GIVEN;
    if (!sweeps && options->steps != NOT_GIVEN)
        return FAIL(error, ERROR_INVALID, "--steps is for a full sweep, such as --sweep cap");
    if (sweeps) config->space.steps = options->steps == NOT_GIVEN ? DEFAULT_STEPS : options->steps;
    if (config->trials == NOT_GIVEN) config->trials = sweeps ? 0 : DEFAULT_TRIALS;
    return true;
}

static bool check_replay(const tune_command *command, const space_options *space, part_error *error) {
    const tune_config *config = &command->config;
    if (config->run.program[0])
        return FAIL(error, ERROR_INVALID, "--replay stands for the program, so give none");
    const struct {
        const char *name;
        bool given;
    } live[] = {{"--sweep, --search or a list of values", config->axes_chosen || space->steps != NOT_GIVEN},
                {"--metric, --progress or --result", !throughput_is_run_time(&config->source)},
                {"--gpu; name the card as --workload GPU/WORKLOAD", command->gpus.count > 0},
                {"--out, --fresh or --log", config->sweep_path || config->fresh || command->log_path}};
    for (int i = 0; i < COUNT_OF(live); i++)
        if (live[i].given)
            return FAIL(error, ERROR_INVALID, "--replay runs no program, so it takes no %s", live[i].name);
    return true;
}

static bool check_live(const tune_command *command, part_error *error) {
    const tune_config *config = &command->config;
    const throughput_source *source = &config->source;
    if (!config->run.program[0])
        return FAIL(error, ERROR_INVALID, "give a program to tune: part tune --apply -- PROGRAM");
    if (!!source->metric + !!source->progress + !!source->result_path > 1)
        return FAIL(error, ERROR_INVALID, "give only one of --metric, --progress and --result");
    if (source->is_time && !source->metric && !source->result_path)
        return FAIL(error, ERROR_INVALID, "--lower-is-better needs --metric or --result");
    return !source->result_key || source->result_path ||
           FAIL(error, ERROR_INVALID, "--result-key needs --result FILE");
}

bool tune_options_parse(int argc, char **argv, tune_command *command, part_error *error) {
    tune_config *config = &command->config;
    config->trials = NOT_GIVEN;
    config->repeats = DEFAULT_REPEATS;
    config->warm_ups = DEFAULT_WARM_UPS;
    config->timeout_s = UNKNOWN;
    space_options space = {.steps = NOT_GIVEN};
    objective_request objective = {0};
    const option_spec options[] = {
        {"apply", NULL, "change clocks and caps; without it, only measure the present settings",
         .flag = &config->run.apply},
        {"gpu", "ID", "tune this card: its number, id or PCI address (repeatable)", .list = &command->gpus},
        {"metric", "PATTERN", "throughput is the first group of this pattern's last match in the output",
         .text = &config->source.metric},
        {"progress", "PATTERN", "or how fast this count grows; also tqdm, ffmpeg, blender or vllm",
         .text = &config->source.progress},
        {"result", "FILE", "or the score in this JSON file, such as HEPscore's (default: run time)",
         .text = &config->source.result_path},
        {"result-key", "PATH", "where the score is in another program's file, such as results.0.rate",
         .text = &config->source.result_key},
        {"lower-is-better", NULL, "the metric or result is a time, not a rate",
         .flag = &config->source.is_time},
        OBJECTIVE_OPTIONS(objective),
        {"trials", "N", "settings that the search may try (default: 10)", .integer = &config->trials,
         .low = 1, .high = 200},
        {"search", "CONTROLS", "search only these of cap, core and memory", .list = &space.search},
        {"sweep", "CONTROLS", "try every combination of these of cap, core and memory instead",
         .list = &space.sweep},
        {"steps", "N", "settings for each control of a sweep (default: 10)", .integer = &space.steps,
         .low = 2, .high = AXIS_MAX_VALUES},
        {"caps", "LIST", "sweep these caps, in watts or as percentages of the default",
         .list = &space.values[LIMIT_CAP]},
        {"core-clocks", "LIST", "sweep these core clocks, in MHz or as percentages",
         .list = &space.values[LIMIT_CORE]},
        {"memory-clocks", "LIST", "sweep these memory clocks, likewise", .list = &space.values[LIMIT_MEMORY]},
        {"repeats", "N", "runs of each setting, in shuffled order (default: 3)", .integer = &config->repeats,
         .low = 1, .high = 100},
        {"warm-up", "N", "runs that come first and do not count (default: 1)", .integer = &config->warm_ups,
         .high = 100},
        {"timeout", "SECONDS", "kill a run after this long (default: ten times a usual run, plus 10)",
         .number = &config->timeout_s, .low = 0.1, .high = 1e7},
        {"workload", "NAME", "what to call it (default: the program's name); or which one to replay",
         .text = &config->workload},
        {"out", "FILE", "keep the trials in this CSV file (default: in " TUNE_FOLDER "/)",
         .text = &config->sweep_path},
        {"fresh", NULL, "move earlier trials aside, rather than resuming from them", .flag = &config->fresh},
        {"retry-failed", NULL, "when resuming, run the settings that failed again",
         .flag = &config->retry_failed},
        {"profile", "FILE", "write the profile here (default: beside the trials)",
         .text = &command->profile_path},
        {"summary", "FILE", "write the result as JSON; - is standard output", .text = &command->summary_path},
        {"log", "FILE", "add the program's output to this file", .text = &command->log_path},
        {"replay", "SWEEP", "search a recorded sweep rather than run a program",
         .text = &command->replay_path},
    };
    const command_spec spec = {
        "part tune",
        "[OPTION]... -- PROGRAM [ARGUMENT]...",
        "Runs a program under different power caps and clocks, and finds its most efficient setting.\n"
        "The result is a profile for `part run --profile`. If it is interrupted, the same command resumes.\n"
        "The owner's settings come back however it ends.",
        options,
        COUNT_OF(options),
        INT_MAX,
        true};
    int first = options_parse(&spec, argc, argv, error);
    if (first < 0) return false;
    config->run.program = argv + first;
    config->run.selection = (gpu_selection){command->gpus.items, command->gpus.count};
    return check_may_apply(config->run.apply, error) &&
           objective_choose(&objective, &config->objective, error) && choose_space(&space, config, error) &&
           (command->replay_path ? check_replay(command, &space, error) : check_live(command, error));
}

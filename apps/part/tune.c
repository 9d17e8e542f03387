#include "base/file.h"
#include "base/text.h"
#include "commands.h"
#include "govern/signals.h"
#include "output.h"
#include "tune_options.h"
#include "tune_progress.h"
#include "tune_replay.h"
#include "tune_result.h"

#include <stdlib.h>
#include <string.h>

static void name_profile(const tune_command *command, const char *sweep_path, char path[PATH_MAX]) {
    const char *extension = strrchr(sweep_path, '.');
    int stem = (int)(extension && strcmp(extension, ".csv") == 0 ? (size_t)(extension - sweep_path)
                                                                 : strlen(sweep_path));
    char workload[64];
    TEXT_FORMAT(workload, "-%s", command->config.workload);
    text_make_file_name(workload); /* as one file may hold several */
    if (command->profile_path)
        text_format(path, PATH_MAX, "%s", command->profile_path);
    else
        text_format(path, PATH_MAX, "%.*s%s.profile.json", stem, sweep_path,
                    command->config.sweep_path ? workload : "");
}

/* The name of this tuning's own sweep there is not known until the program has shown which cards it uses. */
static bool is_in_place_of_trials(const char *path) {
    char resolved[PATH_MAX], kept[PATH_MAX];
    if (realpath(path, resolved)) path = resolved;
    const char *name = basename(path), *extension = strrchr(name, '.');
    return extension && strcmp(extension, ".csv") == 0 && TEXT_FORMAT(kept, TUNE_FOLDER "/%s", name) &&
           file_is_same(path, kept);
}

static bool check_files(const tune_command *command, part_error *error) {
    const tune_config *config = &command->config;
    char beside[PATH_MAX];
    if (config->sweep_path) name_profile(command, config->sweep_path, beside);
    const named_file files[] = {{"--result", config->source.result_path, true},
                                {"the program", config->run.program[0], true},
                                {"--out", config->sweep_path, false},
                                {"--summary", command->summary_path, false},
                                {command->profile_path ? "--profile" : "the profile",
                                 config->sweep_path ? beside : command->profile_path, !command->profile_path},
                                {"--log", command->log_path, false}};
    enum { AFTER_SWEEP = 3 };
    for (int i = AFTER_SWEEP; i < COUNT_OF(files); i++)
        if (files[i].path && is_in_place_of_trials(files[i].path))
            return FAIL(error, ERROR_INVALID,
                        "%s could overwrite trials, which are kept as " TUNE_FOLDER
                        "/*.csv; give it another name",
                        files[i].option);
    return outputs_check(files, COUNT_OF(files), error);
}

static bool open_outputs(tune_command *command, part_error *error) {
    if (!check_files(command, error)) return false;
    if (command->log_path) command->config.log = fopen(command->log_path, "ae");
    return !command->log_path || command->config.log ||
           FAIL_ERRNO(error, "cannot write %s", command->log_path);
}

static bool write_summary(const tune_command *command, const tune_outcome *outcome, const char *profile_path,
                          part_error *error) {
    json_t *summary = encode_tune_result(outcome->book.series, &command->config.objective);
    json_object_update_new(
        summary, json_pack("{s:b, s:b, s:b, s:i, s:o, s:o}", "applied", command->config.run.apply, "finished",
                           outcome->finished, "restored", outcome->restored, "resumed_runs",
                           outcome->resumed_runs, "sweep", json_from_text_or_null(outcome->book.path),
                           "profile", json_from_text_or_null(profile_path)));
    return json_write_file(command->summary_path, summary, error);
}

static void print_shell_word(FILE *stream, const char *word) {
    bool is_plain = !strpbrk(word, " \t\n'\"\\$`*?[]{}()<>|&;#~!");
    if (!is_plain) fputc('\'', stream);
    for (; *word; word++) *word == '\'' ? fputs("'\\''", stream) : fputc(*word, stream);
    if (!is_plain) fputc('\'', stream);
}

static void print_next_steps(FILE *stream, const tune_outcome *outcome, bool through_sudo,
                             const char *profile_path) {
    if (!*outcome->book.path) {
        fprintf(stream, "\nNothing was changed or kept. Add --apply to try other settings.\n");
        return;
    }
    fputs("\nCharts:  part analyze --out report.html ", stream);
    print_shell_word(stream, outcome->book.path);
    fputc('\n', stream);
    const sweep_series *series = outcome->book.series;
    if (!*profile_path || limits_are_none(series->points[series->best].setting)) return;
    fprintf(stream, "Use it:  %spart run --apply --profile ", through_sudo ? "sudo " : "");
    print_shell_word(stream, profile_path);
    fputs(" -- PROGRAM\n", stream);
}

static bool report(const tune_command *command, const tune_outcome *outcome, part_error *error) {
    const tune_config *config = &command->config;
    const sweep_series *series = outcome->book.series;
    char profile_path[PATH_MAX] = "";
    FILE *stream = command->summary_path == STANDARD_OUTPUT ? stderr : stdout;
    if (outcome->finished) print_tune_result(stream, series, &config->objective);
    if (outcome->finished && config->run.apply && series->best >= 0) {
        name_profile(command, outcome->book.path, profile_path);
        if (!write_tuned_profile(profile_path, series, &config->objective, error)) return false;
    }
    if (outcome->finished) print_next_steps(stream, outcome, config->run.user->through_sudo, profile_path);
    fflush(stream);
    return !command->summary_path || write_summary(command, outcome, profile_path, error);
}

static int tune(const tune_command *command) {
    static tune_outcome outcome;
    part_error error;
    int status = tuner_run(&command->config, &outcome, &error) ? EXIT_SUCCESS
                 : outcome.bad_input                           ? EXIT_BAD_INPUT
                                                               : EXIT_FAILED;
    clear_tune_progress();
    if (status != EXIT_SUCCESS) fail_with(&error, status);
    const sweep_series *series = outcome.book.series;
    if (!outcome.finished && series && *outcome.book.path && (outcome.end_signal || outcome.new_runs > 0))
        notify(&NOTES, "stopped early; the same command resumes from the runs in %s", outcome.book.path);
    privilege_begin_user_files(command->config.run.user);
    if (series && !report(command, &outcome, &error)) status = fail_with(&error, EXIT_FAILED);
    privilege_end_user_files(command->config.run.user);
    if (status == EXIT_SUCCESS && (!outcome.restored || !series || series->best < 0)) status = EXIT_FAILED;
    logbook_free(&outcome.book);
    /* A shell stops a script after Ctrl-C only if the command itself dies of it. */
    if (outcome.end_signal == SIGINT) signals_take(SIGINT);
    return outcome.end_signal ? SIGNAL_STATUS_BASE + outcome.end_signal : status;
}

int command_tune(int argc, char **argv) {
    /* A thread that is stuck in a driver outlives this function. */
    static char state[PATH_MAX];
    static invoking_user user;
    static tune_command command;
    tune_config *config = &command.config;
    config->run = (run_config){
        .fps = UNKNOWN, .policy = POLICY_PART, .state = state, .user = &user, .notes = TUNE_NOTES};
    config->on_progress = show_tune_progress;
    config->on_trial = show_tune_trial;
    part_error error;
    if (!tune_options_parse(argc, argv, &command, &error)) return fail_with(&error, EXIT_BAD_INPUT);
    if (command.replay_path)
        return replay_and_report(&(replay_request){command.replay_path, config->workload, config->objective,
                                                   config->trials, command.summary_path,
                                                   command.profile_path});
    command.summary_path = output_path(command.summary_path);
    if (!config->workload) config->workload = basename(config->run.program[0]);
    if (!privilege_find_invoker(&user, &error) || (!state_folder(state, &error) && config->run.apply))
        return fail_with(&error, EXIT_BAD_INPUT);
    privilege_begin_user_files(&user);
    bool opened = open_outputs(&command, &error);
    privilege_end_user_files(&user);
    if (!opened) return fail_with(&error, EXIT_BAD_INPUT);
    int status = tune(&command);
    if (config->log && (ferror(config->log) | fclose(config->log)))
        notify(&NOTES, "%s is incomplete: it could not be written", command.log_path);
    return status;
}

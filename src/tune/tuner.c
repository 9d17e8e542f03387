#include "tune/tuner.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "govern/child.h"
#include "tune/measure.h"
#include "tune/schedule.h"

#include <stdlib.h>
#include <string.h>

/* The lowest settings make work several times as slow. */
static const double TIMEOUT_RUNS = 10, TIMEOUT_EXTRA_S = 10;
static const double BETWEEN_RUNS_S = 1.1, SHORT_WORK_S = 0.9;

typedef struct {
    const tune_config *config;
    tune_outcome *outcome;
    workbench bench;
    host_facts host;
    uint32_t recipe;
    tune_space space;
    bool usable[LIMIT_KINDS];
    int warm_ups_done;
    double warm_up_s; /* the last one's duration */
    tune_progress progress;
    double began_s;
    bool doubts_told;
} tuner;

static bool refuse_input(tuner *state) {
    state->outcome->bad_input = true;
    return false;
}

static double default_run_s(const tuner *state) {
    const tune_logbook *book = &state->outcome->book;
    return book->default_runs > 0 ? book->default_run_s / book->default_runs : state->warm_up_s;
}

static void report_progress(void *context) {
    tuner *state = context;
    const tune_logbook *book = &state->outcome->book;
    tune_progress *progress = &state->progress;
    double each_s = (book->runs > 0 ? book->run_s / book->runs : state->warm_up_s) + BETWEEN_RUNS_S;
    int runs = progress->runs_left +
               (progress->is_warm_up ? (int)fmax(1, state->config->warm_ups - state->warm_ups_done) : 0);
    progress->running_s = clock_now_s() - state->began_s;
    progress->left_s = progress->runs_left > 0 ? runs * each_s - fmin(progress->running_s, each_s) : UNKNOWN;
    state->config->on_progress(progress);
}

static bool record(tuner *state, gpu_limits setting, const attempt_result *result, const run_figures *figures,
                   part_error *error) {
    tune_logbook *book = &state->outcome->book;
    driver_text driver = host_name_driver(&state->host, workbench_card(&state->bench));
    bool went_well = result->status == TRIAL_OK;
    sweep_row row = {.gpu = book->gpu,
                     .workload = book->workload,
                     .setting = setting,
                     .power_w = went_well ? figures->power_w : UNKNOWN,
                     .throughput = went_well ? result->throughput.rate : UNKNOWN,
                     .status = result->status,
                     .cause = went_well ? "" : result->cause.message,
                     .unit = result->throughput.unit,
                     .gpu_count = roster_adopted_count(&state->bench.roster),
                     .started_s = result->started_s,
                     .duration_s = span_s(result->run),
                     .working_s = figures->working_s,
                     .observed_core_mhz = figures->core_mhz,
                     .observed_memory_mhz = figures->memory_mhz,
                     .temperature_c = figures->temperature_c,
                     .host_w = figures->host_w,
                     .cpu_load = result->cpu_load,
                     .cpu_mhz = result->cpu_mhz,
                     .host = state->host.name,
                     .driver = driver.text,
                     .platform = state->host.platform,
                     .recipe = book->recipe};
    if (!logbook_add(book, &row, error)) return false;
    state->outcome->new_runs++;
    state->config->on_trial(&state->progress, &row);
    return true;
}

static void tell_doubts(tuner *state, const run_figures *figures) {
    if (state->doubts_told || !is_known(figures->power_w)) return;
    state->doubts_told = true;
    const notifier *notes = &state->config->run.notes;
    if (figures->looked_idle)
        notify(notes, "the card looked idle throughout; check that the program uses it, or the result will "
                      "mean nothing");
    else if (figures->working_s < SHORT_WORK_S)
        notify(notes,
               "the card worked for only %.1f s, so its power is rough; a few seconds or more measure better",
               figures->working_s);
}

/* Until one run has gone well, a failure at the default settings says more about the command than about them.
 */
static bool conclude(tuner *state, const attempt_request *request, attempt_result *result,
                     part_error *error) {
    run_figures figures;
    if (!measure_run(&state->bench, request, result, &figures, error)) return false;
    bool proven = is_known(default_run_s(state)),
         found_late = state->progress.is_warm_up && !state->outcome->book.gpu;
    if (result->status != TRIAL_OK && limits_are_none(request->setting) && !proven &&
        !(found_late && result->status == TRIAL_NO_POWER)) {
        error_set(error, result->cause.kind, "the first run, at the default settings, failed: %s",
                  result->cause.message);
        return refuse_input(state);
    }
    if (result->status == TRIAL_OK) tell_doubts(state, &figures);
    if (figures.ignored != LIMIT_KINDS) {
        state->usable[figures.ignored] = false;
        notify(&state->config->run.notes, "the %s has no effect, so it is left out from here on",
               limit_name(figures.ignored));
    }
    if (!state->progress.is_warm_up) return record(state, request->setting, result, &figures, error);
    state->warm_ups_done++;
    if (result->status == TRIAL_OK) state->warm_up_s = span_s(result->run);
    return true;
}

/* An interrupted run leaves no record, so the schedule offers it again. */
static bool run_once(tuner *state, gpu_limits setting, bool is_warm_up, part_error *error) {
    const tune_config *config = state->config;
    workbench *bench = &state->bench;
    state->progress.setting = setting;
    state->progress.is_warm_up = is_warm_up;
    state->began_s = clock_now_s();
    double timeout_s = known_or(config->timeout_s,
                                known_or(TIMEOUT_RUNS * default_run_s(state) + TIMEOUT_EXTRA_S, INFINITY));
    attempt_request request = {setting, &config->source, timeout_s, config->log, report_progress, state};
    if (config->log)
        fprintf(config->log, "\n# %s%s\n", is_warm_up ? "warm-up at " : "", limits_describe(setting).text);
    attempt_result result;
    attempt_outcome outcome = attempt_run(bench, &request, &result, error);
    if (config->log) fflush(config->log);
    if (outcome == ATTEMPT_FAILED) return false;
    if (bench->fault.kind != ERROR_NONE) return FAIL(error, bench->fault.kind, "%s", bench->fault.message);
    workbench_heed_stop(bench);
    return outcome != ATTEMPT_DONE || conclude(state, &request, &result, error);
}

static bool check_cards(tuner *state, part_error *error) {
    gpu_roster *roster = &state->bench.roster;
    const gpu *first = workbench_card(&state->bench);
    if (!first)
        return FAIL(error, ERROR_MISSING,
                    "the program was not seen on any GPU; see `part devices`, and name its card with --gpu");
    for (const roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        const gpu *card = entry->station->card;
        if (entry->adopted && strcmp(card->name, first->name) != 0)
            return FAIL(error, ERROR_INVALID,
                        "no one setting can suit both the %s and the %s; tune one at a time, with --gpu %d "
                        "and --gpu %d",
                        first->name, card->name, first->index, card->index);
        if (entry->adopted && entry->station->watch_only)
            return FAIL(error, ERROR_DENIED, "%s may not be changed, so it cannot be tuned", card->id);
    }
    roster->closed = true; /* a card that joined later would count in some trials only */
    return true;
}

static bool update_space(tuner *state, part_error *error) {
    const tune_config *config = state->config;
    const sweep_series *series = state->outcome->book.series;
    double reached_mhz = UNKNOWN;
    for (int i = 0; series && i < series->point_count; i++)
        if (limits_are_none(series->points[i].setting)) reached_mhz = series->points[i].observed_core_mhz;
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        state->usable[kind] &= !workbench_refusal(&state->bench, kind);
    if (!space_build(&config->space, workbench_card(&state->bench), state->usable, reached_mhz, &state->space,
                     error))
        return refuse_input(state);
    for (limit_kind kind = 0; kind < LIMIT_KINDS && config->run.apply && config->axes_chosen; kind++) {
        const char *refusal = workbench_refusal(&state->bench, kind);
        if (config->space.axes[kind].wanted && !state->usable[kind])
            return FAIL(error, ERROR_UNSUPPORTED, "the %s cannot be varied: %s", limit_name(kind),
                        refusal ? refusal : "it has no effect");
    }
    return !config->run.apply || state->space.settings.count > 1 ||
           FAIL(error, ERROR_UNSUPPORTED, "the card has no working control left to vary; see `part devices`");
}

static bool run_trials(tuner *state, part_error *error) {
    const tune_config *config = state->config;
    const tune_logbook *book = &state->outcome->book;
    while (!state->bench.end_signal) {
        if (!update_space(state, error)) return false;
        schedule_request request = {&state->space,     book->series,
                                    config->objective, config->trials,
                                    config->repeats,   roster_adopted_count(&state->bench.roster),
                                    state->recipe};
        schedule_step step;
        if (!schedule_next(&request, &step, error)) return false;
        state->outcome->finished = step.runs_left == 0;
        if (state->outcome->finished) break;
        state->progress.runs_done = book->row_count;
        state->progress.runs_left = step.runs_left;
        bool warms_up = state->warm_ups_done < config->warm_ups;
        if (!run_once(state, warms_up ? NO_LIMITS : step.next, warms_up, error)) return false;
    }
    return true;
}

static bool open_logbook(tuner *state, part_error *error) {
    const tune_config *config = state->config;
    tune_logbook *book = &state->outcome->book;
    TEXT_COPY(book->workload, config->workload);
    text_make_printable(book->workload);
    TEXT_FORMAT(book->recipe, "%08x", state->recipe);
    char name[64];
    TEXT_COPY(name, config->workload);
    text_make_file_name(name);
    if (config->run.apply && config->sweep_path) TEXT_COPY(book->path, config->sweep_path);
    bool in_folder = config->run.apply && !config->sweep_path;
    if (in_folder) TEXT_FORMAT(book->path, "%s/%s-%s.csv", TUNE_FOLDER, name, book->recipe);
    privilege_begin_user_files(config->run.user);
    bool opened = (!in_folder || folder_create(TUNE_FOLDER, error)) &&
                  logbook_open(book, &config->objective, config->fresh, &config->run.notes, error);
    privilege_end_user_files(config->run.user);
    return opened || refuse_input(state);
}

static bool resume(tuner *state, part_error *error) {
    tune_logbook *book = &state->outcome->book;
    privilege_begin_user_files(state->config->run.user);
    bool resumed = logbook_resume(book, workbench_card(&state->bench)->name, state->host.name, error);
    privilege_end_user_files(state->config->run.user);
    state->outcome->resumed_runs = book->row_count;
    if (resumed && book->row_count > 0)
        notify(&state->config->run.notes, "%s has %d run%s of this already; --fresh would measure anew",
               book->path, book->row_count, book->row_count == 1 ? "" : "s");
    return resumed || refuse_input(state);
}

static bool check_input(tuner *state, part_error *error) {
    const tune_config *config = state->config;
    throughput_reader reader;
    bool valid = throughput_open(&reader, &config->source, config->run.user, error);
    throughput_close(&reader);
    return (valid && child_check_exists(config->run.program[0], config->run.user, error)) ||
           refuse_input(state);
}

static bool tune(tuner *state, part_error *error) {
    const tune_config *config = state->config;
    workbench *bench = &state->bench;
    if (config->objective.measured_host && bench->rapl_fault.kind != ERROR_NONE)
        return FAIL(error, bench->rapl_fault.kind,
                    "--whole-machine needs RAPL, but %s; --host-watts serves instead",
                    bench->rapl_fault.message);
    state->host = host_describe();
    state->recipe = logbook_recipe(&bench->roster, &config->source, &state->host);
    if (!open_logbook(state, error)) return false;
    /* A run shows which cards the program uses, and wakes those that sleep. */
    bool cards_known = bench->roster.settled && roster_adopted_count(&bench->roster) == bench->roster.count;
    while (!cards_known && state->warm_ups_done == 0 && !bench->end_signal)
        if (!run_once(state, NO_LIMITS, true, error)) return false;
    return bench->end_signal ||
           (check_cards(state, error) && resume(state, error) && run_trials(state, error));
}

bool tuner_run(const tune_config *config, tune_outcome *outcome, part_error *error) {
    *outcome = (tune_outcome){.restored = true};
    tuner *state = calloc(1, sizeof *state);
    if (!state) return FAIL_MEMORY(error);
    state->config = config;
    state->outcome = outcome;
    state->warm_up_s = UNKNOWN;
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) state->usable[kind] = true;
    bool tuned = check_input(state, error);
    if (tuned) {
        tuned = workbench_open(&state->bench, &config->run, error) && tune(state, error);
        outcome->end_signal = state->bench.end_signal;
        outcome->restored = workbench_close(&state->bench);
    }
    privilege_begin_user_files(config->run.user);
    logbook_close(&outcome->book);
    privilege_end_user_files(config->run.user);
    space_free(&state->space);
    free(state);
    return tuned;
}

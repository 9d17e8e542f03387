#include "tune/tuner.h"

#include "base/file.h"
#include "base/text.h"
#include "govern/child.h"
#include "tune/schedule.h"
#include "tune/trials.h"

#include <stdlib.h>
#include <string.h>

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
    double reached_mhz =
        trials_default_point(state) ? trials_default_point(state)->observed_core_mhz : UNKNOWN;
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        state->usable[kind] &= !workbench_refusal(&state->bench, kind);
    if (!space_build(&config->space, workbench_card(&state->bench), state->usable, reached_mhz, &state->space,
                     error))
        return tuner_refuse_input(state);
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
        if (!(warms_up ? trials_warm_up(state, error) : trials_run(state, step.next, error))) return false;
    }
    return true;
}

static bool open_logbook(tuner *state, part_error *error) {
    const tune_config *config = state->config;
    tune_logbook *book = &state->outcome->book;
    state->recipe = logbook_recipe(&state->bench.roster, &config->source, &state->host);
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        book->varies[kind] = config->space.axes[kind].wanted;
    book->retries = config->retry_failed;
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
    return opened || tuner_refuse_input(state);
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
    return resumed || tuner_refuse_input(state);
}

static bool check_input(tuner *state, part_error *error) {
    const tune_config *config = state->config;
    throughput_reader reader;
    bool valid = throughput_open(&reader, &config->source, config->run.user, error);
    throughput_close(&reader);
    return (valid && child_check_exists(config->run.program[0], config->run.user, error)) ||
           tuner_refuse_input(state);
}

static bool tune(tuner *state, part_error *error) {
    const tune_config *config = state->config;
    workbench *bench = &state->bench;
    if (config->objective.measured_host && bench->rapl_fault.kind != ERROR_NONE)
        return FAIL(error, bench->rapl_fault.kind,
                    "--whole-machine needs RAPL, but %s; --host-watts serves instead",
                    bench->rapl_fault.message);
    state->host = host_describe();

    /* A run shows which cards the program uses, and wakes those that sleep. */
    bool cards_known = bench->roster.settled && roster_adopted_count(&bench->roster) == bench->roster.count;
    while (!cards_known && state->warm_ups_done == 0 && !bench->end_signal)
        if (!trials_warm_up(state, error)) return false;
    return bench->end_signal || (check_cards(state, error) && open_logbook(state, error) &&
                                 resume(state, error) && run_trials(state, error));
}

bool tuner_run(const tune_config *config, tune_outcome *outcome, part_error *error) {
    *outcome = (tune_outcome){.restored = true};
    tuner *state = calloc(1, sizeof *state);
    if (!state) return FAIL_MEMORY(error);
    state->config = config;
    state->outcome = outcome;
    state->warm_up_s = UNKNOWN;
    state->doubts.notes = &config->run.notes;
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

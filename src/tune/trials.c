#include "tune/trials.h"

#include "base/clock.h"

/* The lowest settings make work several times as slow. */
static const double TIMEOUT_RUNS = 10, TIMEOUT_EXTRA_S = 10;
static const double BETWEEN_RUNS_S = 1.1;
enum { DOUBTED_FAILURES = 3 };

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

const series_point *trials_default_point(const tuner *state) {
    const sweep_series *series = state->outcome->book.series;
    for (int i = 0; series && i < series->point_count; i++)
        if (limits_are_none(series->points[i].setting)) return &series->points[i];
    return NULL;
}

typedef struct {
    attempt_result result;
    run_figures figures;
    bool counts; /* false if it was refused or interrupted; the schedule then offers it again */
} measured_run;

static bool run_measured(tuner *state, gpu_limits setting, bool is_warm_up, measured_run *run,
                         part_error *error) {
    const tune_config *config = state->config;
    const series_point *usual = trials_default_point(state);
    workbench *bench = &state->bench;
    state->progress.setting = setting;
    state->progress.is_warm_up = is_warm_up;
    state->began_s = clock_now_s();
    double usual_limit_s = known_or(TIMEOUT_RUNS * default_run_s(state) + TIMEOUT_EXTRA_S, INFINITY);
    attempt_request request = {.setting = setting,
                               .source = &config->source,
                               .timeout_s = known_or(config->timeout_s, usual_limit_s),
                               .default_power_w = usual ? usual->power_w.mean : UNKNOWN,
                               .log = config->log,
                               .on_tick = report_progress,
                               .context = state};
    if (config->log)
        fprintf(config->log, "\n# %s%s\n", is_warm_up ? "warm-up at " : "", limits_describe(setting).text);
    attempt_outcome outcome = attempt_run(bench, &request, &run->result, error);
    if (config->log) fflush(config->log);
    if (outcome == ATTEMPT_FAILED) return false;
    if (bench->fault.kind != ERROR_NONE) return FAIL(error, bench->fault.kind, "%s", bench->fault.message);
    workbench_heed_stop(bench);
    workbench_give_way(bench);
    run->counts = outcome == ATTEMPT_DONE;
    if (!run->counts) return true;
    if (!measure_run(bench, &request, &run->result, &run->figures, error)) return false;
    if (run->result.status == TRIAL_OK)
        doubts_check(&state->doubts, setting, &run->result, &run->figures,
                     (default_figures){usual ? usual->throughput.mean : UNKNOWN, default_run_s(state)});
    return true;
}

static bool blame_command(tuner *state, const part_error *cause, part_error *error) {
    error_set(error, cause->kind, "%s at the default settings: %s",
              state->proven ? "the program now fails" : "the first run failed", cause->message);
    if (state->failures_in_a_row > 1)
        error_append(error, ". Once that is mended, --retry-failed runs the failed settings again");
    return !state->proven && tuner_refuse_input(state);
}

bool trials_warm_up(tuner *state, part_error *error) {
    measured_run run;
    if (!run_measured(state, NO_LIMITS, true, &run, error)) return false;
    if (!run.counts) return true;
    /* A card that was found only in mid-run has no readings from before. */
    bool found_late = !state->bench.roster.closed && run.result.status == TRIAL_NO_POWER;
    if (run.result.status != TRIAL_OK && !found_late) return blame_command(state, &run.result.cause, error);
    state->warm_ups_done++;
    state->warm_up_s = span_s(run.result.run);
    state->proven |= !found_late;
    state->failures_in_a_row = 0;
    return true;
}

/* Otherwise every resume would begin with the setting that took the card down. */
static void record_disaster(tuner *state, gpu_limits setting, measured_run *run, const part_error *cause) {
    if (cause->kind != ERROR_LOST || limits_are_none(setting) || !is_known(run->result.started_s)) return;
    run->result.status = TRIAL_CRASHED;
    run->result.cause = *cause;
    run->figures = run_figures_unknown();
    part_error ignored;
    record(state, setting, &run->result, &run->figures, &ignored);
}

bool trials_run(tuner *state, gpu_limits setting, part_error *error) {
    measured_run run;
    if (!run_measured(state, setting, false, &run, error)) {
        record_disaster(state, setting, &run, error);
        return false;
    }
    if (!run.counts) return true;
    bool failed = run.result.status != TRIAL_OK && run.result.status != TRIAL_NOT_SET;
    if (failed && !state->proven && limits_are_none(setting))
        return blame_command(state, &run.result.cause, error);
    /* Before a setting is blamed for good, the program must be seen to work at all. */
    if (failed && (!state->proven || ++state->failures_in_a_row >= DOUBTED_FAILURES)) {
        tune_progress progress = state->progress;
        if (!trials_warm_up(state, error)) return false;
        if (state->bench.end_signal) return true;
        state->progress = progress;
    }
    state->proven |= !failed;
    if (!failed) state->failures_in_a_row = 0;
    if (run.figures.ignored != LIMIT_KINDS) {
        state->usable[run.figures.ignored] = false;
        notify(&state->config->run.notes, "the %s has no effect, so it is left out from here on",
               limit_name(run.figures.ignored));
    }
    return record(state, setting, &run.result, &run.figures, error);
}

#include "base/file.h"
#include "base/text.h"
#include "commands.h"
#include "common/options.h"
#include "govern/child.h"
#include "govern/recorder.h"
#include "govern/signals.h"
#include "output.h"
#include "report/trace_json.h"
#include "report/trace_page.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SUMMARY_VERSION = 1 };

typedef struct {
    record_config config;
    invoking_user user;
    const char *out, *summary_path, *progress;
    char dated_name[64], state[PATH_MAX];
    int stream; /* standard output, if the trace goes there; else -1 */
    trace_writer trace;
    trace_digest digest;
    run_monitor frames; /* until the trace ended */
    part_error fault;   /* that ended the trace */
} recording;

/* Recordings that start in the same second, say one for each card, must not share a file. */
static int create_dated_trace(recording *job) {
    int stem = (int)(strlen(job->dated_name) - strlen(".csv"));
    for (int copy = 2;; copy++) {
        int fd = open(job->dated_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0 || errno != EEXIST) return fd;
        text_format(job->dated_name + stem, sizeof job->dated_name - (size_t)stem, "-%d.csv", copy);
    }
}

static bool begin_trace(void *context) {
    recording *job = context;
    if (job->stream >= 0) return trace_open_stream(&job->trace, job->stream, "standard output", &job->fault);
    privilege_begin_user_files(&job->user);
    int fd = job->out == job->dated_name ? create_dated_trace(job)
                                         : open(job->out, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool opened = trace_open_stream(&job->trace, fd, job->out, &job->fault);
    privilege_end_user_files(&job->user);
    return opened;
}

static bool take_row(void *context, const trace_row *row) {
    recording *job = context;
    return digest_add(&job->digest, row, &job->fault) && trace_write(&job->trace, row, &job->fault);
}

static void end_trace(void *context, const run_monitor *frames) {
    recording *job = context;
    job->frames = *frames;
    trace_close(&job->trace, &job->fault);
}

static bool parse(int argc, char **argv, recording *job, part_error *error) {
    static option_list names;
    run_config *run = &job->config.run;
    const option_spec options[] = {
        {"gpu", "ID", "record only this card: its number, id or PCI address (repeatable)", .list = &names},
        {"out", "FILE", "the trace (default: part-DATE-TIME.csv); - is standard output", .text = &job->out},
        {"duration", "SECONDS", "stop recording after this many seconds; a program runs on",
         .number = &job->config.duration_s, .low = 0.1, .high = 1e9},
        {"progress", "PATTERN", "read the program's progress from its output, as `part run` does",
         .text = &job->progress},
        {"no-hooks", NULL, "follow only libpart, not the program's Vulkan or OpenGL frames",
         .flag = &run->no_hooks},
        {"summary", "FILE", "write the summary as JSON; - is standard output", .text = &job->summary_path},
    };
    const command_spec spec = {
        "part record",
        "[OPTION]... [-- PROGRAM [ARGUMENT]...]",
        "Writes each GPU's readings to a trace ten times a second, until Ctrl-C or the program's end.\n"
        "It changes nothing and needs no privilege. `part report` draws the trace.",
        options,
        COUNT_OF(options),
        INT_MAX,
        true};
    int first = options_parse(&spec, argc, argv, error);
    if (first < 0) return false;
    run->program = argv + first;
    run->selection = (gpu_selection){names.items, names.count};
    return run->program[0] || !job->progress ||
           FAIL(error, ERROR_INVALID, "--progress reads a program's output, so give a program after --");
}

static bool choose_outputs(recording *job, part_error *error) {
    struct tm now;
    strftime(job->dated_name, sizeof job->dated_name, "part-%Y%m%d-%H%M%S.csv",
             localtime_r(&(time_t){time(NULL)}, &now));
    job->out = job->out ? output_path(job->out) : job->dated_name;
    job->summary_path = output_path(job->summary_path);
    const named_file files[] = {{"--out", job->out, false}, {"--summary", job->summary_path, false}};
    if (!outputs_check(files, COUNT_OF(files), error)) return false;
    if (strcmp(job->out, STANDARD_OUTPUT) != 0) return true;
    /* The program prints to standard error instead, so that the trace stays whole. */
    job->stream = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    return (job->stream >= 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0) ||
           FAIL_ERRNO(error, "cannot write to standard output");
}

static bool prepare(recording *job, part_error *error) {
    if (!privilege_find_invoker(&job->user, error)) return false;
    state_folder(job->state, NULL); /* only read, to warn of settings that a run left behind */
    privilege_begin_user_files(&job->user);
    bool chosen = choose_outputs(job, error);
    privilege_end_user_files(&job->user);
    if (!chosen || !job->progress) return chosen;
    job->config.run.progress = progress_open(job->progress, error);
    return job->config.run.progress != NULL;
}

static const char *name_of(const run_summary *summary, const card_digest *card) {
    for (int i = 0; i < summary->card_count; i++)
        if (strcmp(summary->cards[i].id, card->id) == 0) return summary->cards[i].name;
    return "";
}

static void print_card(const run_summary *summary, const card_digest *card) {
    const value_spread *power = &card->whole.series[SERIES_POWER],
                       *heat = &card->whole.series[SERIES_TEMPERATURE];
    quantity energy = describe_energy(card_digest_energy_j(card));
    notify(&NOTES, "  %s (%s): energy %s; power %s, peak %s; temperature %s, peak %s", name_of(summary, card),
           card->id, *energy.text ? energy.text : "unknown",
           format_figure(card_digest_power_w(card), 0, " W").text,
           format_figure(spread_peak(power), 0, " W").text, format_figure(spread_mean(heat), 0, " C").text,
           format_figure(spread_peak(heat), 0, " C").text);
}

static void print_summary(const recording *job, const run_summary *summary) {
    const trace_digest *digest = &job->digest;
    if (digest->card_count == 0)
        notify(&NOTES, "no card was awake, so the trace has no rows");
    else
        notify(&NOTES, "recorded %s to %s", describe_duration(digest->whole.duration_s).text,
               job->trace.path);
    for (int i = 0; i < digest->card_count; i++) print_card(summary, digest->cards[i]);
    if (summary->frames > 0)
        notify(&NOTES, "the program drew %ld frames, at a rate of %s", summary->frames,
               format_figure(summary->fps, 1, " fps").text);
    if (is_known(digest_peak(digest, SERIES_WORK)))
        notify(&NOTES, "the program's work: %.12g %s", round(100 * summary->work) / 100, summary->work_unit);
    else if (job->progress && !is_known(summary->work))
        notify(&NOTES, "no progress: %s", summary->no_work.message);
}

static bool write_summary(const recording *job, const run_summary *summary, part_error *error) {
    json_t *document = json_document_new("part-record-summary", SUMMARY_VERSION);
    json_object_update_new(document, digest_totals_json(&job->digest));
    /* Frames that were drawn in software, or by a card that is not recorded, are in no row of the trace. */
    if (job->frames.frames > 0 && json_is_null(json_object_get(document, "frames")))
        json_object_update_new(document, json_pack("{s:I, s:o}", "frames", (json_int_t)job->frames.frames,
                                                   "fps", json_from_reading(monitor_fps(&job->frames))));
    json_object_set_new(document, "exit_status",
                        job->config.run.program[0] ? json_integer(summary->exit_status) : json_null());
    for (int i = 0; i < job->digest.card_count; i++)
        json_object_set_new(json_array_get(json_object_get(document, "gpus"), (size_t)i), "name",
                            json_from_text(name_of(summary, job->digest.cards[i])));
    privilege_begin_user_files(&job->user);
    bool written = json_write_file(job->summary_path, document, error);
    privilege_end_user_files(&job->user);
    return written;
}

int command_record(int argc, char **argv) {
    /* A thread that is stuck in a driver outlives this function. */
    static run_summary summary;
    static recording job = {.stream = -1};
    job.config = (record_config){
        {.kind = RUN_RECORD, .fps = UNKNOWN, .state = job.state, .user = &job.user, .notes = HURRIED_NOTES},
        INFINITY,
        {begin_trace, take_row, end_trace, &job}};
    part_error error;
    if (!parse(argc, argv, &job, &error)) return fail_with(&error, EXIT_BAD_INPUT);
    bool has_program = job.config.run.program[0] != NULL;
    if (!prepare(&job, &error)) return fail_with(&error, has_program ? EXIT_PART_FAILED : EXIT_BAD_INPUT);
    if (!recorder_run(&job.config, &summary, &error))
        return fail_with(&error, has_program ? summary.exit_status : EXIT_BAD_INPUT);

    int status = summary.exit_status, failure = status        ? status
                                                : has_program ? EXIT_PART_FAILED
                                                              : EXIT_FAILED;
    job.digest.path = job.out;
    if (job.fault.kind == ERROR_NONE) print_summary(&job, &summary);
    if (job.fault.kind != ERROR_NONE) status = fail_with(&job.fault, failure);
    if (summary.lost_output.kind != ERROR_NONE) status = fail_with(&summary.lost_output, failure);
    if (job.summary_path && !write_summary(&job, &summary, &error)) status = fail_with(&error, failure);
    /* A shell stops a script after Ctrl-C only if the command itself dies of it. */
    if (summary.interrupted && summary.end_signal == SIGINT) signals_take(SIGINT);
    return status;
}

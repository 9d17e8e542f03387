#include "tune/logbook.h"

#include "base/text.h"
#include "govern/child.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static void digest(uLong *sum, const char *text) {
    if (!text) text = "";
    *sum = crc32(*sum, (const Bytef *)text, (uInt)strlen(text) + 1);
}

/* Other files among the arguments may be ones that the program writes. */
static bool is_program(const char *path, const struct stat *status) {
    static const char *const SCRIPTS[] = {".py", ".sh", ".jl", ".R", ".js", ".pl", ".rb", ".lua"};
    const char *extension = strrchr(path, '.');
    return S_ISREG(status->st_mode) &&
           (extension ? text_find(extension, SCRIPTS, COUNT_OF(SCRIPTS)) >= 0 : status->st_mode & S_IXUSR);
}

static void digest_file(uLong *sum, const struct stat *status) {
    char facts[64];
    TEXT_FORMAT(facts, "%lld %lld", (long long)status->st_size, (long long)status->st_mtime);
    digest(sum, facts);
}

static void digest_program(uLong *sum, char *const *words) {
    char path[PATH_MAX];
    struct stat status;
    digest(sum, getcwd(path, sizeof path));
    if (child_find(words[0], path) && stat(path, &status) == 0) digest_file(sum, &status);
    for (; *words; words++) {
        digest(sum, *words);
        if (stat(*words, &status) == 0 && is_program(*words, &status)) digest_file(sum, &status);
    }
}

static void digest_card(uLong *sum, const gpu *card) {
    char owners_limits[64];
    TEXT_FORMAT(owners_limits, "%.0f %.0f", known_or(card->found.cap_w, 0),
                known_or(card->found.ceiling_mhz, 0));
    digest(sum, card->id);
    digest(sum, owners_limits);
}

uint32_t logbook_recipe(const gpu_roster *roster, const throughput_source *source, const host_facts *host) {
    uLong sum = 0;
    digest_program(&sum, roster->config->program);
    const char *const texts[] = {source->metric,
                                 source->progress,
                                 source->result_path,
                                 source->result_key,
                                 source->is_time ? "time" : "",
                                 host->name};
    for (int i = 0; i < COUNT_OF(texts); i++) digest(&sum, texts[i]);
    for (int i = 0; i < roster->count; i++)
        if (roster->entries[i].adopted) digest_card(&sum, roster->entries[i].station->card);
    return (uint32_t)sum;
}

/* The file has been opened as a sweep, so it is PART's own and nobody else is writing it. */
static bool move_aside(tune_logbook *book, const notifier *notes, part_error *error) {
    logbook_close(book);
    if (access(book->path, F_OK) != 0) return true;
    char aside[PATH_MAX + 16];
    int number = 1;
    do TEXT_FORMAT(aside, "%s.%d", book->path, number++);
    while (access(aside, F_OK) == 0);
    if (rename(book->path, aside) != 0) return FAIL_ERRNO(error, "cannot move %s aside", book->path);
    notify(notes, "the earlier trials are now in %s", aside);
    return true;
}

static bool open_file(tune_logbook *book, part_error *error) {
    return book->writing = sweep_writer_open(&book->writer, book->path, error);
}

bool logbook_open(tune_logbook *book, const tune_objective *objective, bool fresh, const notifier *notes,
                  part_error *error) {
    book->set = series_set_create(objective);
    if (!book->set) return FAIL_MEMORY(error);
    return !*book->path ||
           (open_file(book, error) && (!fresh || (move_aside(book, notes, error) && open_file(book, error))));
}

static bool take_row(tune_logbook *book, const sweep_row *row, part_error *error) {
    book->row_count++;
    if (row->status == TRIAL_OK && is_known(row->duration_s)) {
        book->runs++;
        book->run_s += row->duration_s;
        book->default_runs += limits_are_none(row->setting);
        book->default_run_s += limits_are_none(row->setting) ? row->duration_s : 0;
    }
    return series_set_add(book->set, row, error);
}

static bool judge(tune_logbook *book, part_error *error) {
    if (!series_judge(book->set, error)) return false;
    book->series = series_count(book->set) > 0 ? series_at(book->set, 0) : NULL;
    return true;
}

static bool is_wanted(const tune_logbook *book, const sweep_row *row) {
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        if (is_known(limit_of(row->setting, kind)) && !book->varies[kind]) return false;
    return row->status == TRIAL_OK || !book->retries;
}

static bool visit_row(void *context, const sweep_row *row, part_error *error) {
    tune_logbook *book = context;
    if (strcmp(row->workload, book->workload) != 0 || strcmp(row->gpu, book->gpu) != 0 ||
        strcmp(row->host, book->host) != 0)
        return true;
    if (strcmp(row->recipe, book->recipe) == 0) return !is_wanted(book, row) || take_row(book, row, error);
    return FAIL(
        error, ERROR_INVALID,
        "this trial of '%s' is of another command or program file, or the cards or their limits differ; "
        "give another --out or --workload, or begin again with --fresh",
        book->workload);
}

bool logbook_resume(tune_logbook *book, const char *model, const char *host, part_error *error) {
    book->gpu = model;
    book->host = host;
    return !book->writing ||
           (sweep_file_read(book->path, visit_row, book, NULL, error) && judge(book, error));
}

bool logbook_add(tune_logbook *book, const sweep_row *row, part_error *error) {
    return (!book->writing || sweep_writer_add(&book->writer, row, error)) && take_row(book, row, error) &&
           judge(book, error);
}

void logbook_close(tune_logbook *book) {
    if (book->writing) sweep_writer_close(&book->writer);
    book->writing = false;
}

void logbook_free(tune_logbook *book) {
    if (book->set) series_set_destroy(book->set);
    book->set = NULL;
    book->series = NULL;
}

#include "tune/throughput.h"

#include "base/text.h"
#include "formats/score.h"

#include <glob.h>

static const double SHORTEST_COUNT_S = 0.2, MARK_LAG_S = 0.2;

static double changed_s(const struct stat *status) {
    return (double)status->st_mtim.tv_sec + 1e-9 * (double)status->st_mtim.tv_nsec;
}

/* A program may name its result after the time, so the newest match counts. */
static struct stat find_result(const char *pattern, char path[PATH_MAX]) {
    struct stat newest = {0}, status;
    glob_t found;
    if (glob(pattern, GLOB_NOCHECK, NULL, &found) != 0) return newest;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (stat(found.gl_pathv[i], &status) != 0 || changed_s(&status) < changed_s(&newest)) continue;
        newest = status;
        text_format(path, PATH_MAX, "%s", found.gl_pathv[i]);
    }
    globfree(&found);
    return newest;
}

bool throughput_open(throughput_reader *reader, const throughput_source *source, const invoking_user *user,
                     part_error *error) {
    *reader = (throughput_reader){.source = source, .user = user};
    if (source->metric) reader->metric = metric_open(source->metric, error);
    if (source->progress) reader->progress = progress_open(source->progress, error);
    if (!source->result_path) return reader->metric || reader->progress || throughput_is_run_time(source);
    char path[PATH_MAX];
    privilege_begin_user_files(user);
    reader->earlier_result = find_result(source->result_path, path);
    privilege_end_user_files(user);
    return true;
}

void throughput_close(throughput_reader *reader) {
    if (reader->metric) metric_close(reader->metric);
    if (reader->progress) progress_close(reader->progress);
}

static void log_mark(mark_log *log, progress_mark mark) {
    if (log->count > 1 &&
        log->marks[log->count - 1].time_s < log->marks[log->count - 2].time_s + log->spacing_s)
        log->count--;
    if (log->count == MARK_LOG_ROOM) {
        log->count /= 2;
        for (int i = 1; i < log->count; i++) log->marks[i] = log->marks[i + i];
        log->spacing_s = (mark.time_s - log->marks[0].time_s) / log->count;
    }
    log->marks[log->count++] = mark;
}

static void count_between(throughput_figure *figure, const progress_mark *first, const progress_mark *last) {
    figure->counted = (time_span){first->time_s, last->time_s};
    figure->rate = (last->work - first->work) / span_s(figure->counted);
}

void throughput_narrow(throughput_figure *figure, time_span working) {
    const progress_mark *marks = figure->log.marks;
    int first = 0, last = figure->log.count - 1;
    while (first < last && marks[first].time_s < working.from_s) first++;
    while (first < last && marks[last].time_s > working.to_s + MARK_LAG_S) last--;
    if (first < last && marks[last].work > marks[first].work &&
        marks[last].time_s - marks[first].time_s > span_s(working) / 2)
        count_between(figure, &marks[first], &marks[last]);
}

void throughput_feed(throughput_reader *reader, const output_chunk *chunk, double now_s) {
    if (reader->metric && chunk) metric_feed(reader->metric, chunk);
    if (!reader->progress) return;
    if (chunk)
        progress_feed(reader->progress, chunk);
    else
        progress_flush(reader->progress, now_s);
    for (progress_mark mark; progress_next(reader->progress, &mark);) log_mark(&reader->log, mark);
}

static bool finish_progress(throughput_reader *reader, throughput_figure *figure, part_error *error) {
    throughput_feed(reader, NULL, INFINITY);
    if (!progress_check_seen(reader->progress, error)) return false;
    figure->log = reader->log;
    count_between(figure, &reader->log.marks[0], &reader->log.marks[reader->log.count - 1]);
    TEXT_FORMAT(figure->unit, "%s/s", progress_unit(reader->progress));
    return (figure->rate > 0 && span_s(figure->counted) >= SHORTEST_COUNT_S) ||
           FAIL(error, ERROR_INVALID,
                "the progress came all at once, so it gives no rate; make the program run longer, or flush "
                "its output");
}

static bool finish_result(const throughput_reader *reader, throughput_figure *figure, part_error *error) {
    const throughput_source *source = reader->source;
    char path[PATH_MAX];
    struct stat now = find_result(source->result_path, path);
    if (now.st_nlink == 0) return FAIL(error, ERROR_MISSING, "the program wrote no %s", source->result_path);
    if (now.st_ino == reader->earlier_result.st_ino && changed_s(&now) == changed_s(&reader->earlier_result))
        return FAIL(error, ERROR_INVALID, "%s is from before this run, which did not write it again", path);
    program_score score;
    if (!score_read(path, source->result_key, &score, error)) return false;
    figure->rate = score.score;
    TEXT_COPY(figure->unit, score.unit);
    return true;
}

bool throughput_finish(throughput_reader *reader, time_span run, throughput_figure *figure,
                       part_error *error) {
    *figure = (throughput_figure){.rate = UNKNOWN, .counted = {UNKNOWN, UNKNOWN}};
    if (reader->progress) return finish_progress(reader, figure, error);
    if (throughput_is_run_time(reader->source)) {
        *figure = (throughput_figure){.rate = 1 / span_s(run), .unit = "runs/s", .counted = run};
        return true;
    }
    privilege_begin_user_files(reader->user);
    bool read = reader->metric ? metric_finish(reader->metric, &figure->rate, error)
                               : finish_result(reader, figure, error);
    privilege_end_user_files(reader->user);
    if (reader->source->is_time)
        *figure = (throughput_figure){.rate = 1 / figure->rate, .unit = "1/time", .counted = figure->counted};
    return read;
}

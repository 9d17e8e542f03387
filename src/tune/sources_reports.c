/* HEPscore reports as rows of a sweep. A report does not say how the card was set: its name does, or a row of
 * a settings.csv. */
#include "base/array.h"
#include "base/text.h"
#include "formats/score.h"
#include "formats/sweep_columns.h"
#include "formats/table.h"
#include "tune/named_setting.h"
#include "tune/sources.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *path;
    char *real_path;
    program_score score;
    bool failed;
    named_setting named;
    part_error name_error;
    /* From a settings file. */
    const char *listed_in;
    int line;
    bool lists_setting;
    sweep_row listed;
    char gpu[128], workload[128], host[128];
} report_file;

typedef struct {
    ARRAY(report_file) reports;
    const char *settings_path;
} report_list;

/* Unlike workloads have sub-scores of one name, such as "sim", so only the file tells them apart. */
static void name_summary(report_file *report) {
    const char *name = basename(report->path), *end = strstr(name, "_summary.");
    named_setting named;
    if (end && end > name && named_setting_read(name, &named, NULL) && !named.has_setting && !*named.gpu)
        TEXT_FORMAT(report->score.workload, "%.*s", (int)(end - name), name);
}

/* A path that begins with the setting, such as ./150W, leaves the card to the folder that it starts from. */
static void name_card_after_folder(report_file *report) {
    char start[PATH_MAX], folder[PATH_MAX];
    size_t length = strspn(report->path, "./");
    while (length > 0 && report->path[length - 1] != '/') length--;
    TEXT_FORMAT(start, "%.*s.", (int)length, report->path);
    named_setting named;
    if (realpath(start, folder) && named_setting_read(basename(folder), &named, NULL))
        TEXT_COPY(report->named.gpu, named.gpu);
}

static bool add_report(report_list *list, const char *path, bool must_be_report, int *others,
                       part_error *error) {
    report_file report = {.path = path, .listed = sweep_row_unknown()};
    report.failed = !score_read(path, NULL, &report.score, error);
    if (report.score.kind == SCORE_BY_KEY) {
        if (error->kind != ERROR_UNSUPPORTED) return false;
        ++*others;
        return !must_be_report || report.score.is_parts_own ||
               FAIL(error, ERROR_INVALID, "%s is not a report of HEPscore or the HEP Benchmark Suite", path);
    }
    if (report.score.kind == SCORE_WORKLOAD_SUMMARY) name_summary(&report);
    named_setting_read(path, &report.named, &report.name_error);
    if (!*report.named.gpu && !*report.named.lead) name_card_after_folder(&report);
    report.real_path = realpath(path, NULL);
    if (report.real_path && ARRAY_PUSH(list->reports, report)) return true;
    free(report.real_path);
    return FAIL_ERRNO(error, "cannot read %s", path);
}

static bool read_listed(const table_row *row, report_file *report, part_error *error) {
    for (const sweep_column *column = SWEEP_COLUMNS; column < SWEEP_COLUMNS + SWEEP_COLUMN_COUNT; column++) {
        if (column->kind == COLUMN_TEXT) continue;
        double *value = (void *)((char *)&report->listed + column->offset);
        if (!table_number(row, column->name, column->unit, value, error) ||
            !sweep_column_check(column, *value, error))
            return false;
        report->lists_setting |= column->kind == COLUMN_SETTING && table_has_column(row, column->name);
    }
    TEXT_COPY(report->gpu, table_text(row, "gpu"));
    TEXT_COPY(report->workload, table_text(row, "workload"));
    TEXT_COPY(report->host, table_text(row, "host"));
    return true;
}

static bool is_within(const char *path, const char *place, size_t length) {
    return strncmp(path, place, length) == 0 && (!path[length] || path[length] == '/');
}

static bool take_settings(void *context, const table_row *row, part_error *error) {
    report_list *list = context;
    const char *name = table_text(row, "file"), *here = list->settings_path;
    char path[PATH_MAX], place[PATH_MAX];
    if (!*name) return FAIL(error, ERROR_INVALID, "the row names no file");
    TEXT_FORMAT(path, "%.*s%s", *name == '/' ? 0 : (int)(basename(here) - here), here, name);
    if (!realpath(path, place)) return FAIL_ERRNO(error, "cannot find %s", path);
    for (size_t i = 0; i < list->reports.count; i++) {
        report_file *report = &list->reports.items[i];
        if (!is_within(report->real_path, place, strlen(place))) continue;
        if (report->listed_in)
            return FAIL(error, ERROR_INVALID, "%s already has its settings from %s, line %d", report->path,
                        report->listed_in, report->line);
        report->listed_in = here;
        report->line = table_line(row);
        if (!read_listed(row, report, error)) return false;
    }
    return true;
}

/* A run leaves its workloads' summaries and HEPscore's result below the suite's report. Only the outermost
 * counts. */
static bool is_summed_up(const report_list *list, const report_file *report) {
    for (size_t i = 0; i < list->reports.count; i++) {
        const report_file *outer = &list->reports.items[i];
        if (outer->score.kind > report->score.kind &&
            is_within(report->real_path, outer->real_path,
                      (size_t)(strrchr(outer->real_path, '/') - outer->real_path)) &&
            limits_are_same(outer->named.setting, report->named.setting) &&
            known_or(outer->named.cap_percent, 0) == known_or(report->named.cap_percent, 0) &&
            strcmp(outer->named.gpu, report->named.gpu) == 0 &&
            (!report->listed_in || report->line == outer->line))
            return true;
    }
    return false;
}

/* A run that fails early does not name its workload, yet must count against its setting. */
static void name_failures(report_list *list) {
    report_file *end = list->reports.items + list->reports.count;
    const report_file *model = NULL;
    for (const report_file *report = list->reports.items; report < end; report++)
        if (!report->failed && (!model || report->score.kind > model->score.kind)) model = report;
    for (report_file *report = list->reports.items; model && report < end; report++)
        if (report->failed && !*report->score.workload)
            TEXT_COPY(report->score.workload, model->score.workload);
}

static bool take_percent(const report_file *report, double default_cap_w, double *cap_w, part_error *error) {
    double percent = report->named.cap_percent, meant_w = percent * default_cap_w / 100;
    if (!is_known(percent) || is_known(report->listed.setting.cap_w)) return true;
    if (!is_known(meant_w))
        return FAIL(
            error, ERROR_INVALID,
            "%s: its name gives the cap as %g%%; give the watts that this is of, as in --default-cap 250",
            report->path, percent);
    *cap_w = known_or(*cap_w, meant_w);
    return fabs(*cap_w - meant_w) <= 1 ||
           FAIL(error, ERROR_INVALID,
                "%s: its name gives two values for the power cap, %g W and %g%% of %g W", report->path,
                *cap_w, percent, default_cap_w);
}

static bool choose_setting(const report_file *report, double default_cap_w, gpu_limits *setting,
                           part_error *error) {
    gpu_limits named = report->named.setting, listed = report->listed.setting;
    if (report->name_error.kind != ERROR_NONE) {
        *setting = listed;
        return (report->lists_setting && *report->gpu) ||
               FAIL(error, ERROR_INVALID, "%s: %s; rename it, or give its gpu and setting in a settings.csv",
                    report->path, report->name_error.message);
    }
    if (!report->named.has_setting && !report->lists_setting)
        return FAIL(
            error, ERROR_INVALID,
            "%s: nothing says how the card was set; put 150W, 1005MHz or default in the name of the file or "
            "its folder, or list it in a settings.csv",
            report->path);
    if (!take_percent(report, default_cap_w, &named.cap_w, error)) return false;
    *setting = (gpu_limits){known_or(listed.cap_w, named.cap_w), known_or(listed.core_mhz, named.core_mhz),
                            known_or(listed.memory_mhz, named.memory_mhz)};
    gpu_limits by_name = {known_or(named.cap_w, listed.cap_w), known_or(named.core_mhz, listed.core_mhz),
                          known_or(named.memory_mhz, listed.memory_mhz)};
    return limits_are_same(*setting, by_name) ||
           FAIL(error, ERROR_INVALID, "%s, line %d: this says %s, but the name of %s says %s",
                report->listed_in, report->line, limits_describe(listed).text, report->path,
                limits_describe(named).text);
}

static const char *either(const char *text, const char *otherwise) { return *text ? text : otherwise; }

static bool visit_report(const report_file *report, const source_reader *reader, part_error *error) {
    const program_score *score = &report->score;
    if (report->failed && !reader->allow_failed) {
        score_read(report->path, NULL, &(program_score){0}, error); /* for its message */
        error_append(error, "; remove the report, or pass --allow-failed to count its setting as unstable");
        return false;
    }
    sweep_row row = report->listed;
    if (!choose_setting(report, reader->default_cap_w, &row.setting, error)) return false;
    row.gpu =
        either(report->gpu, either(score->gpu, either(report->named.gpu, either(report->named.lead, "GPU"))));
    row.workload = either(report->workload, either(score->workload, "HEPscore"));
    row.host = either(report->host, score->host);
    row.unit = score->unit;
    row.status = report->failed ? TRIAL_CRASHED : TRIAL_OK;
    row.throughput = report->failed ? UNKNOWN : score->score;
    row.power_w = known_or(row.power_w, score->gpu_power_w);
    double rest_w = score->machine_power_w - row.power_w;
    if (rest_w > 0) row.host_w = known_or(row.host_w, rest_w);
    if (!report->failed && !is_known(row.power_w))
        return FAIL(
            error, ERROR_INVALID,
            "%s holds no GPU power above zero (the suite's gpu-power-consumption); give its power_w in a "
            "settings.csv",
            report->path);
    if (!reader->file(reader->context, report->path, error)) return false;
    if (reader->row(reader->context, &row, error)) return true;
    error_prefix(error, "%s: ", report->path);
    return false;
}

bool reports_read(char *const *paths, size_t count, bool must_be_reports, const source_reader *reader,
                  int *used, part_error *error) {
    report_list list = {0};
    int others = 0;
    bool read = true;
    for (size_t i = 0; read && i < count; i++)
        if (has_extension(paths[i], ".json"))
            read = add_report(&list, paths[i], must_be_reports, &others, error);
    for (size_t i = 0; read && list.reports.count > 0 && i < count; i++) {
        list.settings_path = paths[i];
        table_reader table = {.key_column = "file", .row = take_settings, .context = &list};
        if (is_settings_file(paths[i]))
            read = reader->file(reader->context, paths[i], error) && table_read(paths[i], &table, error);
    }
    if (list.reports.count > 0) name_failures(&list);
    for (size_t i = 0; read && i < list.reports.count; i++)
        read = is_summed_up(&list, &list.reports.items[i]) ||
               visit_report(&list.reports.items[i], reader, error);
    *used = (int)list.reports.count;
    if (read && *used > 0 && others > 0)
        notify(reader->notes, "passed over JSON files that are not HEPscore reports (%d)", others);
    for (size_t i = 0; i < list.reports.count; i++) free(list.reports.items[i].real_path);
    free(list.reports.items);
    return read;
}

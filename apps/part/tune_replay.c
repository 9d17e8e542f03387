#include "tune_replay.h"

#include "base/array.h"
#include "base/file.h"
#include "base/text.h"
#include "output.h"
#include "tune/replay.h"
#include "tune_result.h"

#include <stdlib.h>
#include <string.h>

enum { NAMES_LISTED = 6, NAME_WIDTH_LIMIT = 60 };

typedef struct {
    const sweep_series *sweep;
    bool clocks_observed; /* as `part analyze` would read its core_mhz */
    replay_outcome outcome;
} replayed;

typedef ARRAY(replayed) replayed_list;

/* The ridge method's mean is over the workloads to which it applies. */
typedef struct {
    double search, random, ridge;
    int ridge_count;
} mean_shortfalls;

typedef struct {
    char text[256];
} series_name;

static bool is_standard_output(const char *path) { return path && strcmp(path, "-") == 0; }

static bool check_output(const char *option, const char *path, const char *sweep_path, part_error *error) {
    if (!path) return true;
    if (file_is_same(path, sweep_path))
        return FAIL(error, ERROR_INVALID, "%s would overwrite the sweep, %s", option, sweep_path);
    return file_check_writable(path, error);
}

static bool check_outputs(const replay_request *request, part_error *error) {
    const char *summary_path = is_standard_output(request->summary_path) ? NULL : request->summary_path;
    if (summary_path && request->profile_path && file_is_same(summary_path, request->profile_path))
        return FAIL(error, ERROR_INVALID, "--summary and --profile are the same file, %s", summary_path);
    return check_output("--summary", summary_path, request->path, error) &&
           check_output("--profile", request->profile_path, request->path, error);
}

static series_name name_of(const sweep_series *series) {
    series_name name;
    TEXT_FORMAT(name.text, "%s/%s%s%s", series->gpu, series->workload, *series->host ? " on " : "",
                series->host);
    return name;
}

static bool is_named(const sweep_series *series, const char *name) {
    if (!name || strcmp(name, series->workload) == 0 || strcmp(name, name_of(series).text) == 0) return true;
    size_t length = strlen(series->gpu);
    return text_starts_with(name, series->gpu) && name[length] == '/' &&
           strcmp(name + length + 1, series->workload) == 0;
}

static void append_names(const series_set *set, const char *name, part_error *error) {
    int count = 0;
    for (int i = 0; i < series_count(set); i++)
        if (is_named(series_at(set, i), name) && count++ < NAMES_LISTED)
            error_append(error, "%s%.80s", count == 1 ? " " : ", ", name_of(series_at(set, i)).text);
    if (count > NAMES_LISTED)
        error_append(error, " and %d more (leave out --workload to see all)", count - NAMES_LISTED);
}

/* Among several, one that cannot be replayed is passed over with a note. */
static bool choose_series(const replay_request *request, const series_set *set, replayed_list *list,
                          part_error *error) {
    int matches = 0;
    for (int i = 0; i < series_count(set); i++) matches += is_named(series_at(set, i), request->workload);
    if (series_count(set) == 0) return FAIL(error, ERROR_INVALID, "%s has no rows", request->path);
    if (matches == 0) {
        error_set(error, ERROR_INVALID, "%s has no workload '%.80s'; it has", request->path,
                  request->workload);
        append_names(set, NULL, error);
        return false;
    }
    if (matches > 1 && request->profile_path) {
        error_set(error, ERROR_INVALID, "a profile is for one workload; choose with --workload among");
        append_names(set, request->workload, error);
        return false;
    }
    for (int i = 0; i < series_count(set); i++) {
        const sweep_series *series = series_at(set, i);
        if (!is_named(series, request->workload)) continue;
        if (series->best >= 0 && !ARRAY_PUSH(*list, (replayed){.sweep = series})) return FAIL_MEMORY(error);
        if (series->best >= 0) continue;
        error_set(error, ERROR_INVALID, "%s: cannot replay %s: %s", request->path, name_of(series).text,
                  series->problem);
        if (matches == 1) return false;
        notify(&NOTES, "%s", error->message);
    }
    return list->count > 0 || FAIL(error, ERROR_INVALID, "%s: no workload can be replayed", request->path);
}

static bool judge_with_clocks(series_set *set, clock_reading clocks, part_error *error) {
    series_set_configure(set, &(series_options){.clocks = clocks, .baseline = NO_LIMITS});
    return series_judge(set, error);
}

/* The replay itself keeps to the rows as the file has them, so that each trial can be found there. */
static bool find_observed_clocks(series_set *set, replayed_list *list, part_error *error) {
    if (!judge_with_clocks(set, CLOCKS_INFERRED, error)) return false;
    for (replayed *one = list->items; one < list->items + list->count; one++) {
        one->clocks_observed = one->sweep->clocks_observed;
        if (one->clocks_observed)
            notify(&NOTES, "%s: core_mhz looks like the clock that the card ran at, not one to set",
                   name_of(one->sweep).text);
    }
    return judge_with_clocks(set, CLOCKS_SET, error);
}

static const sweep_series *trials_of(const replayed *one) { return series_at(one->outcome.trials, 0); }

static mean_shortfalls means_of(const replayed_list *list) {
    mean_shortfalls means = {0};
    for (const replayed *one = list->items; one < list->items + list->count; one++) {
        means.search += one->outcome.shortfall / (double)list->count;
        means.random += one->outcome.random_shortfall / (double)list->count;
        means.ridge += known_or(one->outcome.ridge_shortfall, 0);
        means.ridge_count += is_known(one->outcome.ridge_shortfall);
    }
    means.ridge = means.ridge_count ? means.ridge / means.ridge_count : UNKNOWN;
    return means;
}

static figure format_shortfall(double fraction) {
    return is_known(fraction) ? format_figure(100 * fraction, 2, "%") : (figure){"n/a"};
}

static void print_one(const replayed *one, const tune_objective *objective) {
    const replay_outcome *outcome = &one->outcome;
    sweep_series tried = *trials_of(one);
    tried.spread_known = one->sweep->spread_known;
    print_tune_result(stdout, &tried, objective);
    if (tried.spread_known)
        printf("Repeated rows count as their mean; `part analyze` says which settings tie.\n");
    printf("\nReplayed %d of the sweep's %d settings. The best of them all: %s.\nShort of that:\n",
           tried.point_count, one->sweep->point_count,
           limits_describe(one->sweep->points[one->sweep->best].setting).text);
    printf("  this search    %7s\n", format_shortfall(outcome->shortfall).text);
    printf("  random search  %7s  on average\n", format_shortfall(outcome->random_shortfall).text);
    printf("  ridge method   %7s  Kernel Tuner's, re-implemented",
           format_shortfall(outcome->ridge_shortfall).text);
    if (outcome->ridge_trials)
        printf("; ridge at %.0f MHz\n", outcome->ridge_mhz);
    else
        printf("; it seeks efficiency, among four or more core clocks\n");
}

static void print_shortfalls(int width, const char *name, double search, double random, double ridge) {
    printf("%-*s  %7s %7s %7s", width, name, format_shortfall(search).text, format_shortfall(random).text,
           format_shortfall(ridge).text);
}

static void print_several(const replayed_list *list, int trials) {
    int width = (int)strlen("workload");
    for (const replayed *one = list->items; one < list->items + list->count; one++)
        width = clamp_int((int)strlen(name_of(one->sweep).text), width, NAME_WIDTH_LIMIT);
    printf("How far each method falls short of the sweep's best setting, with up to %d trials:\n\n", trials);
    printf("%-*s  %7s %7s %7s  %s\n", width, "workload", "search", "random", "ridge", "the search's choice");
    for (const replayed *one = list->items; one < list->items + list->count; one++) {
        const sweep_series *tried = trials_of(one);
        print_shortfalls(width, name_of(one->sweep).text, one->outcome.shortfall,
                         one->outcome.random_shortfall, one->outcome.ridge_shortfall);
        printf("  %s\n", tried->best < 0 ? "none" : limits_describe(tried->points[tried->best].setting).text);
    }
    mean_shortfalls means = means_of(list);
    print_shortfalls(width, "mean", means.search, means.random, means.ridge);
    printf("\n\nrandom: the mean over all draws. ridge: Kernel Tuner's method, re-implemented; it applies to "
           "%d of "
           "%zu.\n",
           means.ridge_count, list->count);
}

static json_t *encode_shortfalls(double search, double random, double ridge) {
    return json_pack("{s:o, s:o, s:o}", "search", json_from_reading(search), "random",
                     json_from_reading(random), "ridge", json_from_reading(ridge));
}

static json_t *encode_one(const replayed *one, const tune_objective *objective) {
    const replay_outcome *outcome = &one->outcome;
    const series_point *best = &one->sweep->points[one->sweep->best];
    json_t *true_best = json_pack(
        "{s:o, s:o, s:o, s:o, s:o}", "power_limit_w", json_from_reading(best->setting.cap_w), "core_mhz",
        json_from_reading(best->setting.core_mhz), "mem_mhz", json_from_reading(best->setting.memory_mhz),
        "power_w", json_from_reading(best->power_w.mean), "throughput",
        json_from_reading(best->throughput.mean));
    json_t *document = encode_tune_result(trials_of(one), objective);
    json_object_set_new(
        document, "replay",
        json_pack("{s:i, s:o, s:o, s:o, s:i}", "settings", one->sweep->point_count, "true_best", true_best,
                  "shortfall",
                  encode_shortfalls(outcome->shortfall, outcome->random_shortfall, outcome->ridge_shortfall),
                  "ridge_mhz", json_from_reading(outcome->ridge_mhz), "ridge_trials", outcome->ridge_trials));
    return document;
}

static json_t *encode_several(const replayed_list *list, const tune_objective *objective) {
    json_t *document = json_document_new("part-replay-summary", 1), *workloads = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(workloads, encode_one(&list->items[i], objective));
    mean_shortfalls means = means_of(list);
    json_object_set_new(document, "shortfall", encode_shortfalls(means.search, means.random, means.ridge));
    json_object_set_new(document, "workloads", workloads);
    return document;
}

static bool write_profile(const replay_request *request, const replayed *one, part_error *error) {
    sweep_series tried = *trials_of(one);
    if (tried.best < 0) return FAIL(error, ERROR_INVALID, "no profile was written: %s", tried.problem);
    series_point pair[] = {tried.points[tried.best], tried.points[tried.reference]};
    gpu_limits *choice = &pair[0].setting;
    if (one->clocks_observed && is_known(choice->core_mhz) && !is_known(choice->cap_w))
        return FAIL(error, ERROR_INVALID,
                    "no profile was written: the sweep gives the clock that the card ran at, not what was "
                    "set; `part analyze --clocks set` takes it as a setting");
    if (one->clocks_observed) choice->core_mhz = UNKNOWN;
    tried.points = pair;
    tried.point_count = COUNT_OF(pair);
    tried.best = 0;
    tried.reference = 1;
    return write_tuned_profile(request->profile_path, &tried, &request->objective, error);
}

static int report(const replay_request *request, const replayed_list *list) {
    const tune_objective *objective = &request->objective;
    part_error error;
    if (!is_standard_output(request->summary_path)) {
        if (list->count == 1)
            print_one(list->items, objective);
        else
            print_several(list, request->trials);
        fflush(stdout);
    }
    int status = EXIT_SUCCESS;
    if (request->summary_path) {
        json_t *summary =
            list->count == 1 ? encode_one(list->items, objective) : encode_several(list, objective);
        if (is_standard_output(request->summary_path))
            status = print_json(summary);
        else if (!json_write_file(request->summary_path, summary, &error))
            status = fail_with(&error, EXIT_FAILED);
    }
    if (request->profile_path && !write_profile(request, list->items, &error))
        status = fail_with(&error, EXIT_FAILED);
    return status;
}

static int replay_into(const replay_request *request, series_set *set, replayed_list *list) {
    part_error error;
    if (!check_outputs(request, &error) ||
        !sweep_file_read(request->path, series_set_add, set, &NOTES, &error) || !series_judge(set, &error) ||
        !choose_series(request, set, list, &error) || !find_observed_clocks(set, list, &error))
        return fail_with(&error, EXIT_BAD_INPUT);
    for (replayed *one = list->items; one < list->items + list->count; one++)
        if (!replay_series(one->sweep, &request->objective, request->trials, &one->outcome, &error))
            return fail_with(&error, EXIT_FAILED);
    return report(request, list);
}

int replay_and_report(const replay_request *request) {
    series_set *set = series_set_create(&request->objective);
    if (!set) return fail_with(&(part_error){ERROR_SYSTEM, "out of memory"}, EXIT_FAILED);
    replayed_list list = {0};
    int status = replay_into(request, set, &list);
    for (size_t i = 0; i < list.count; i++) series_set_destroy(list.items[i].outcome.trials);
    free(list.items);
    series_set_destroy(set);
    return status;
}

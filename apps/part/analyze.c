#include "analyze_input.h"
#include "analyze_print.h"
#include "base/file.h"
#include "base/text.h"
#include "commands.h"
#include "formats/tuned_profile.h"
#include "objective_options.h"
#include "output.h"
#include "report/analysis_json.h"
#include "report/analysis_page.h"
#include "tune/named_setting.h"
#include "tune/sources.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    analyze_request input;
    tune_objective objective;
    series_options series;
    fleet_plan fleet;
    const char *report_path, *profile_path, *profile_gpu;
    const char *new_folder; /* for the report; made only once there is one */
    char report_in_folder[PATH_MAX];
    bool json, with_points;
} analyze_plan;

/* A file's name may hold other words, but here each part must count. */
static bool parse_baseline(const char *text, gpu_limits *baseline) {
    named_setting named;
    for (const char *rest = text; *rest; rest += *rest == ',') {
        char part[64];
        int length = (int)strcspn(rest, ",");
        TEXT_FORMAT(part, "%.*s", length, rest);
        if (!named_setting_read(part, &named, NULL) || !named.has_setting) return false;
        rest += length;
    }
    if (!named_setting_read(text, &named, NULL)) return false;
    *baseline = named.setting;
    return named.has_setting && !is_known(named.cap_percent);
}

static bool choose_series_options(const char *clocks, const char *baseline, series_options *options,
                                  part_error *error) {
    static const char *const READINGS[] = {
        [CLOCKS_SET] = "set", [CLOCKS_INFERRED] = "auto", [CLOCKS_OBSERVED] = "observed"};
    int reading = text_find(clocks, READINGS, COUNT_OF(READINGS));
    if (reading < 0)
        return FAIL(error, ERROR_INVALID, "--clocks takes auto, set or observed, not '%s'", clocks);
    *options = (series_options){(clock_reading)reading, true, NO_LIMITS};
    if (baseline && !parse_baseline(baseline, &options->baseline))
        return FAIL(error, ERROR_INVALID,
                    "--baseline takes a setting such as 250W or 250W,1380MHz,mem877, not '%s'", baseline);
    return true;
}

static bool choose_hours(const char *duty, double *hours, part_error *error) {
    if (!duty) return true;
    if (is_known(*hours)) return FAIL(error, ERROR_INVALID, "give --hours or --duty, not both");
    char *end;
    double fraction = strtod(duty, &end);
    if (*end == '%') fraction /= 100;
    *hours = fraction * HOURS_A_YEAR;
    return (!end[*end == '%'] && fraction >= 0.001 && fraction <= 1) ||
           FAIL(error, ERROR_INVALID, "--duty takes a part of the year, such as 0.8 or 80%%, not '%s'", duty);
}

static bool choose_outputs(analyze_plan *plan, part_error *error) {
    struct stat status;
    const char *out = plan->report_path ? plan->report_path : "";
    bool exists = stat(out, &status) == 0, has_slash = *out && !*basename(out);
    if (exists ? S_ISDIR(status.st_mode) : has_slash) {
        TEXT_FORMAT(plan->report_in_folder, "%s%sreport.html", out, has_slash ? "" : "/");
        plan->new_folder = exists ? NULL : out;
        plan->report_path = plan->report_in_folder;
    }
    const char *report = plan->input.outputs[0] = plan->report_path;
    const char *profile = plan->input.outputs[1] = plan->profile_path;
    /* As in `--out *.csv`, where the first sweep is no input. */
    if (report && (looks_like_source(report) || has_extension(report, ".json")))
        return FAIL(error, ERROR_INVALID,
                    "--out writes HTML, and will not overwrite %s; give it another name", report);
    if (profile && looks_like_source(profile))
        return FAIL(error, ERROR_INVALID,
                    "--profile writes a profile, and will not overwrite %s; give it another name", profile);
    if (report && profile && file_is_same(report, profile))
        return FAIL(error, ERROR_INVALID, "--out and --profile both name %s", report);
    return (!report || plan->new_folder || file_check_writable(report, error)) &&
           (!profile || file_check_writable(profile, error));
}

static bool parse(int argc, char **argv, analyze_plan *plan, part_error *error) {
    objective_request objective = {0};
    const char *clocks = "auto", *baseline = NULL, *duty = NULL;
    fleet_plan *fleet = &plan->fleet;
    const option_spec options[] = {
        {"out", "FILE", "write an HTML report with charts; in a folder, report.html",
         .text = &plan->report_path},
        {"report", "FILE", "the same as --out", .text = &plan->report_path},
        {"json", NULL, "print JSON", .flag = &plan->json},
        {"points", NULL, "list every setting, not only the best", .flag = &plan->with_points},
        {"profile", "FILE", "write the recommendation for `part run --profile`", .text = &plan->profile_path},
        {"profile-gpu", "NAME", "the profile's model, as `part devices` spells it (default: the sweep's)",
         .text = &plan->profile_gpu},
        {"gpu", "LIST", "only these GPUs, by name or a pattern such as 'A100*'", .list = &plan->input.gpus},
        {"workload", "LIST", "only these workloads", .list = &plan->input.workloads},
        {"host", "LIST", "only these hosts", .list = &plan->input.hosts},
        OBJECTIVE_OPTIONS(objective),
        {"baseline", "SETTING", "compare with this, such as 250W (default: no limits, else the highest)",
         .text = &baseline},
        {"default-cap", "WATTS", "what a name such as cap_60% is of (default: the baseline's cap)",
         .number = &plan->input.default_cap_w, .low = 1, .high = 1e5},
        {"clocks", "HOW", "whether others' core_mhz was set or observed (default: auto)", .text = &clocks},
        {"merge-hosts", NULL, "take rows from different hosts as repeats", .flag = &plan->input.merge_hosts},
        {"allow-failed", NULL, "a failed HEPscore report marks its setting unstable",
         .flag = &plan->input.allow_failed},
        {"cards", "N", "cards of each kind in the fleet (assumed: 1)", .number = &fleet->cards, .low = 1,
         .high = 1e8},
        {"hours", "H", "hours a year that each is busy (assumed: 8760)", .number = &fleet->hours, .low = 1,
         .high = 8784},
        {"duty", "X", "or the fraction of the year, such as 0.8 or 80%", .text = &duty},
        {"price", "P", "of a kWh, in any currency (assumed: 0.2)", .number = &fleet->price_per_kwh,
         .high = 1e6},
        {"grid", "G", "grams of CO2 for a kWh (assumed: 400)", .number = &fleet->co2_g_per_kwh, .high = 5000},
        {"pue", "X", "the site's energy for each unit of the machines' (assumed: 1)", .number = &fleet->pue,
         .low = 1, .high = 10},
    };
    const command_spec spec = {
        "part analyze",
        "FILE|FOLDER... [OPTION]...",
        "Recommends a cap and clocks for each GPU and workload, from sweeps or from folders of HEPscore\n"
        "reports. Touches no hardware.",
        options,
        COUNT_OF(options),
        INT_MAX,
        false};
    int first = options_parse(&spec, argc, argv, error);
    if (first < 0) return false;
    if (first == argc)
        return FAIL(error, ERROR_INVALID, "name a sweep or a folder; see `part analyze --help`");
    if (!choose_hours(duty, &fleet->hours, error)) return false;
    plan->input.paths = argv + first;
    plan->input.path_count = argc - first;
    if (!choose_series_options(clocks, baseline, &plan->series, error)) return false;
    plan->input.default_cap_w = known_or(plan->input.default_cap_w, plan->series.baseline.cap_w);
    return objective_choose(&objective, &plan->objective, error) && choose_outputs(plan, error);
}

static bool make_profile(const analysis *result, const char *gpu, tuned_profile *profile, part_error *error) {
    const gpu_group *group = result->groups;
    if (result->group_count > 1)
        return FAIL(error, ERROR_INVALID,
                    "a profile is for one GPU, but there are %d, such as '%.100s' and '%.100s'; choose with "
                    "--gpu or --host, or pass --merge-hosts",
                    result->group_count, group[0].label, group[1].label);
    if (group->tried_apart)
        return FAIL(error, ERROR_INVALID,
                    "no tuned setting was measured for all the workloads; choose one with --workload, or run "
                    "the same full sweep of each");
    if (!group->shared)
        return FAIL(error, ERROR_INVALID,
                    "no one setting suits all the workloads; choose one with --workload");
    if (group->shared->clock_observed)
        return FAIL(error, ERROR_INVALID,
                    "the sweep gives the clocks that the card ran at, not what was set, so there is no "
                    "setting for a profile; --clocks set takes them as settings");
    series_gain gain = work_gain(group->reference, group->all_shared);
    bool is_single = group->count == 1;
    *profile = (tuned_profile){.setting = group->shared->setting,
                               .power_w = is_single ? group->shared->power_w.mean : UNKNOWN,
                               .throughput = is_single ? group->shared->throughput.mean : UNKNOWN,
                               .energy_saved = gain.energy_saved,
                               .throughput_lost = gain.throughput_lost};
    TEXT_COPY(profile->gpu, gpu ? gpu : (*group->members)->gpu);
    TEXT_COPY(profile->workload, (*group->members)->workload);
    if (!is_single) TEXT_FORMAT(profile->workload, "%d workloads", group->compared);
    TEXT_COPY(profile->objective, objective_name(result->objective.kind));
    return true;
}

static bool check_baseline(const analyze_plan *plan, const analysis *result, part_error *error) {
    for (int i = 0; i < result->series_count; i++)
        if (result->series[i]->reference >= 0) return true;
    return FAIL(error, ERROR_INVALID, "no workload was measured at the baseline, %s",
                limits_describe(plan->series.baseline).text);
}

static bool deliver(const analyze_plan *plan, const analysis *result, const tuned_profile *profile,
                    part_error *error) {
    if (!plan->json) print_analysis(result, plan->fleet, plan->with_points);
    if (plan->json && !analysis_json_write(stdout, result, plan->fleet, plan->with_points, error))
        return false;
    if (plan->new_folder && !folder_create(plan->new_folder, error)) return false;
    if (plan->profile_path && !tuned_profile_write(plan->profile_path, profile, error)) return false;
    if (plan->report_path && !analysis_page_write(plan->report_path, result, plan->fleet, error))
        return false;
    if (plan->json) return true;
    if (plan->profile_path)
        printf("Wrote the profile %s, for cards that `part devices` calls \"%s\"\n", plan->profile_path,
               profile->gpu);
    if (plan->report_path)
        printf("Wrote the report %s\n", plan->report_path);
    else
        puts("For the charts, add --out report.html");
    return true;
}

int command_analyze(int argc, char **argv) {
    analyze_plan plan = {.input.default_cap_w = UNKNOWN,
                         .fleet = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN}};
    part_error error;
    if (!parse(argc, argv, &plan, &error)) return fail_with(&error, EXIT_BAD_INPUT);
    series_set *set = series_set_create(&plan.objective);
    if (set) series_set_configure(set, &plan.series);
    analysis result = {0};
    tuned_profile profile;
    bool ready = (set || FAIL_MEMORY(&error)) && analyze_read(&plan.input, set, &error) &&
                 analysis_make(set, &plan.objective, &result, &error) &&
                 check_baseline(&plan, &result, &error) &&
                 (!plan.profile_path || make_profile(&result, plan.profile_gpu, &profile, &error));
    int status = !ready                                      ? fail_with(&error, EXIT_BAD_INPUT)
                 : deliver(&plan, &result, &profile, &error) ? EXIT_SUCCESS
                                                             : fail_with(&error, EXIT_FAILED);
    analysis_free(&result);
    series_set_destroy(set);
    return status;
}

#include "analyze_print.h"

#include "base/text.h"
#include "output.h"
#include "report/analysis_words.h"

#include <stdio.h>
#include <string.h>

enum { MAX_GROUPS = 50, MAX_WORKLOADS = 200, MAX_TIES = 4, MAX_NAME_WIDTH = 52, LINE_WIDTH = 110 };

static figure percent(double fraction) { return format_figure(round(1000 * fraction) / 10 + 0.0, 1, "%"); }

static figure saving(double fraction, double margin) {
    figure words = percent(fraction);
    if (margin > 0) TEXT_FORMAT(words.text, "%s +-%.1f", percent(fraction).text, fmax(100 * margin, 0.1));
    return words;
}

static void print_wrapped(void *indent, const char *text) {
    for (const char *lead = indent; *text; lead = *lead ? "  " : "") {
        size_t length = strlen(text);
        const char *space = length > LINE_WIDTH ? memrchr(text, ' ', LINE_WIDTH) : NULL;
        if (space) length = (size_t)(space - text);
        printf("%s%.*s\n", lead, (int)length, text);
        text += length + (space != NULL);
    }
}

static void print_figures(const sweep_series *series, const series_point *point, int width,
                          const tune_objective *objective) {
    series_gain gain = series_gain_of(series, point, objective);
    printf("%-*s %8.1f %11.5g %12s %8s", width, point_describe(point).text, point->power_w.mean,
           point->throughput.mean,
           saving(gain.energy_saved, series_saving_margin(series, point, objective)).text,
           percent(gain.throughput_lost).text);
}

static void print_points(const sweep_series *series, int name_width, int width,
                         const tune_objective *objective) {
    for (const series_point *point = series->points; point < series->points + series->point_count; point++) {
        printf("  %*s  ", name_width, "");
        if (point->runs > 0)
            print_figures(series, point, width, objective);
        else
            printf("%-*s", width, point_describe(point).text);
        if (series_point_status(point) != TRIAL_OK) printf("  %s", trial_status_name(point->failure));
        puts(point - series->points == series->best ? "  best" : point->ties_best ? "  as good" : "");
    }
}

static int count_ties(const sweep_series *series) {
    int ties = 0;
    for (int i = 0; i < series->point_count; i++) ties += series->points[i].ties_best;
    return ties;
}

static void widen(int *width, const char *text) {
    *width = clamp_int((int)strlen(text), *width, MAX_NAME_WIDTH);
}

static void print_members(const gpu_group *group, const tune_objective *objective, bool with_points) {
    int shown = with_points ? group->count : clamp_int(group->count, 0, MAX_WORKLOADS), name_width = 8,
        width = 12;
    for (int i = 0; i < shown; i++) {
        const sweep_series *series = group->members[i];
        widen(&name_width, member_describe(group, i).text);
        for (int point = 0; point < series->point_count; point++)
            if (with_points || point == series->best)
                widen(&width, point_describe(&series->points[point]).text);
    }
    printf("  %-*s  %-*s %8s %11s %12s %8s\n", name_width, "Workload", width, "Best setting", "Watts",
           "Throughput", "Saved", "Lost");
    for (int i = 0; i < shown; i++) {
        const sweep_series *series = group->members[i];
        printf("  %-*s  ", name_width, member_describe(group, i).text);
        if (series->best < 0)
            printf("none: %s", series->problem);
        else
            print_figures(series, &series->points[series->best], width, objective);
        if (count_ties(series) > 0) printf("  (%d more as good)", count_ties(series));
        putchar('\n');
        if (with_points) print_points(series, name_width, width, objective);
    }
    if (shown < group->count) printf("  and %d more, which --json lists\n", group->count - shown);
}

static void print_ties(const sweep_series *series) {
    int ties = 0;
    for (int i = 0; i < series->point_count && ties <= MAX_TIES; i++) {
        if (!series->points[i].ties_best) continue;
        printf("%s%s", ties ? "; " : "  Cannot be told from the best: ",
               ties == MAX_TIES ? "and more" : point_describe(&series->points[i]).text);
        ties++;
    }
    if (ties > 0) puts(".");
}

/* NULL unless the members have the same one. */
static const series_point *common_reference(const gpu_group *group) {
    const series_point *common = NULL;
    for (int i = 0; i < group->count; i++) {
        const sweep_series *series = group->members[i];
        if (series->reference < 0) continue;
        if (common && !limits_are_same(common->setting, series->points[series->reference].setting))
            return NULL;
        common = &series->points[series->reference];
    }
    return common;
}

static void print_group(const gpu_group *group, const tune_objective *objective, bool with_points) {
    const series_point *reference = common_reference(group);
    printf("\n%s", group->label);
    if (group->compared > 0)
        printf(", against %s",
               reference ? point_describe(reference).text : "each workload's highest setting");
    putchar('\n');
    print_members(group, objective, with_points);
    if (group->count == 1) print_ties(*group->members);
    series_gain each = work_gain(group->reference, group->each_tuned),
                shared = work_gain(group->reference, group->all_shared);
    if (group->compared > 1) {
        printf("  Tuning each saves %s of the energy and loses %s of the throughput.\n",
               saving(each.energy_saved, work_saving_margin(group->reference, group->each_tuned)).text,
               percent(each.throughput_lost).text);
        if (group->shared)
            printf("  One setting for all, %s, saves %s and loses %s (at worst %s).\n",
                   point_describe(group->shared).text,
                   saving(shared.energy_saved, work_saving_margin(group->reference, group->all_shared)).text,
                   percent(shared.throughput_lost).text, percent(group->worst_throughput_lost).text);
        else if (group->tried_apart)
            puts("  No tuned setting was measured for them all.\n  " SWEEP_ADVICE);
        else
            puts("  No one setting is allowed for them all.");
    }
    double break_even_w = group_break_even_w(group);
    if (break_even_w > 0 && break_even_w < 2000)
        printf("  A host that draws %.0f W for each card would absorb the whole saving.\n", break_even_w);
}

static void print_year(const gpu_group *group, fleet_plan fleet) {
    fleet_year year = fleet_year_of(group, fleet);
    printf("  A year: %.0f kWh in place of %.0f. That saves %.0f kWh, %.0f in cost and %.0f kg of CO2,\n"
           "  and takes %.0f more hours of each card, or %.2f more cards.\n",
           year.tuned.kwh, year.reference.kwh, year.saved.kwh, year.saved.cost, year.saved.co2_kg,
           year.extra_hours, year.extra_cards);
}

void print_analysis(const analysis *result, fleet_plan fleet, bool with_points) {
    bool has_fleet = is_known(fleet.cards) || is_known(fleet.hours) || is_known(fleet.price_per_kwh) ||
                     is_known(fleet.co2_g_per_kwh) || is_known(fleet.pue);
    printf("Best means %s.\nSaved is energy for the same work, with its 95%% interval if there are repeats; "
           "lost is throughput.\n",
           analysis_goal(&result->objective).text);
    int shown = with_points ? result->group_count : clamp_int(result->group_count, 0, MAX_GROUPS);
    for (const gpu_group *group = result->groups; group < result->groups + shown; group++) {
        print_group(group, &result->objective, with_points);
        if (has_fleet && group->compared > 0) print_year(group, fleet);
    }
    if (shown < result->group_count)
        printf("\nand %d more GPUs and hosts, which --json lists\n", result->group_count - shown);
    putchar('\n');
    if (has_fleet) print_wrapped("", fleet_describe(fleet, &result->objective).text);
    analysis_warn(result, &(notifier){print_wrapped, "- "});
}

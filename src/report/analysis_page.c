#include "report/analysis_page.h"

#include "report/analysis_words.h"
#include "report/assets.h"
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const analysis *result;
    fleet_plan fleet;
    int group_count; /* on the page */
} page_content;

static void put_percent(FILE *page, double fraction, double margin) {
    if (is_known(fraction))
        fprintf(page, "<td>%.1f%%", round(1000 * fraction) / 10 + 0.0);
    else
        fputs("<td>&ndash;", page);
    if (margin > 0) fprintf(page, "<small>&plusmn;%.1f</small>", fmax(100 * margin, 0.1));
}

static void put_amount(FILE *page, double amount) {
    char digits[400];
    snprintf(digits, sizeof digits, "%.*f", fabs(amount) < 0.995 ? 2 : fabs(amount) < 99.95, fabs(amount));
    fputs(amount < 0 ? "<td>&minus;" : "<td>", page);
    for (size_t at = 0, whole = strcspn(digits, "."); digits[at]; at++)
        fprintf(page, "%s%c", at > 0 && at < whole && (whole - at) % 3 == 0 ? "," : "", digits[at]);
}

static void put_headline(FILE *page, const analysis *result) {
    double saved[] = {UNKNOWN, UNKNOWN}, lost[] = {UNKNOWN, UNKNOWN};
    for (int i = 0; i < result->group_count; i++) {
        series_gain gain = work_gain(result->groups[i].reference, result->groups[i].each_tuned);
        saved[0] = fmin(saved[0], round(100 * gain.energy_saved) + 0.0);
        saved[1] = fmax(saved[1], round(100 * gain.energy_saved) + 0.0);
        lost[0] = fmin(lost[0], round(100 * gain.throughput_lost) + 0.0);
        lost[1] = fmax(lost[1], round(100 * gain.throughput_lost) + 0.0);
    }
    if (!is_known(saved[0])) return;
    fputs("<p class=\"headline\"><strong>", page);
    if (saved[0] < saved[1]) fprintf(page, "%.0f%% to ", saved[0]);
    fprintf(page, "%.0f%% less energy</strong> for the same work, at ", saved[1]);
    if (lost[0] < lost[1]) fprintf(page, "%.0f%% to ", lost[0]);
    fprintf(page, "%.0f%% less throughput%s.</p>\n", lost[1],
            result->series_count > 1 ? ", with each workload at its own best setting" : "");
}

static void put_recommendations(FILE *page, const page_content *content) {
    bool has_many = content->result->series_count > content->result->group_count, tried_apart = false;
    fputs("<h2>Recommendation</h2>\n<div class=\"scroll\"><table class=\"wrap\"><thead>", page);
    if (has_many)
        fputs("<tr><td colspan=2><th colspan=4 class=\"span\">One setting for all workloads<th colspan=2 "
              "class=\"span\">Each workload tuned",
              page);
    fprintf(page, "<tr><th>GPU%s<th class=\"text\">Setting<th>Energy saved<th>Throughput lost%s<tbody>\n",
            has_many ? "<th>Workloads" : "",
            has_many ? "<th>Lost by the worst hit<th>Energy saved<th>Throughput lost" : "");
    for (int i = 0; i < content->group_count; i++) {
        const gpu_group *group = &content->result->groups[i];
        series_gain shared = work_gain(group->reference, group->all_shared),
                    each = work_gain(group->reference, group->each_tuned);
        fputs("<tr><th>", page);
        page_put_text(page, group->label);
        tried_apart |= group->tried_apart;
        if (has_many) fprintf(page, "<td>%d", group->compared);
        fprintf(page, "<td class=\"text\">%s",
                group->shared         ? point_describe(group->shared).text
                : group->tried_apart  ? "<i>none tried for all</i>"
                : group->compared > 0 ? "<i>none in common</i>"
                                      : "<i>none</i>");
        const estimate cells[] = {
            {shared.energy_saved, work_saving_margin(group->reference, group->all_shared)},
            {shared.throughput_lost, UNKNOWN},
            {group->worst_throughput_lost, UNKNOWN},
            {each.energy_saved, work_saving_margin(group->reference, group->each_tuned)},
            {each.throughput_lost, UNKNOWN}};
        for (int cell = 0; cell < (has_many ? COUNT_OF(cells) : 2); cell++)
            put_percent(page, cells[cell].mean, cells[cell].margin);
        fputc('\n', page);
    }
    fputs("</table></div>\n<p class=\"note\">Energy is for the same work, with its 95% interval if there are "
          "repeats. Both figures are against the "
          "reference: the default settings where they were "
          "measured, else the highest, unless a baseline was named.",
          page);
    if (tried_apart)
        fputs(" Workloads that were tried at different settings have none for all. " SWEEP_ADVICE, page);
    if (content->group_count < content->result->group_count)
        fprintf(page,
                " This page shows the first %d of %d GPUs and hosts; choose others with --gpu or --host.",
                content->group_count, content->result->group_count);
    fputs("</p>\n", page);
}

static void put_fleet(FILE *page, const page_content *content) {
    fputs("<h2>A year of the fleet</h2>\n<p class=\"note\">", page);
    page_put_text(page, fleet_describe(content->fleet, &content->result->objective).text);
    fputs(" The options <code>--cards --hours --price --grid --pue</code> change these.</p>\n"
          "<div class=\"scroll\"><table class=\"wrap\"><thead><tr><td><th colspan=3 class=\"span\">kWh"
          "<th colspan=2 class=\"span\">Cost<th colspan=2 class=\"span\">kg of CO<sub>2</sub>"
          "<th colspan=2 class=\"span\">Takes extra<tr><th>GPU<th>Reference<th>Tuned<th>Saved"
          "<th>Reference<th>Saved<th>Reference<th>Saved<th>Hours<th>or&nbsp;cards<tbody>\n",
          page);
    for (int i = 0; i < content->group_count; i++) {
        const gpu_group *group = &content->result->groups[i];
        if (group->compared == 0) continue;
        fleet_year year = fleet_year_of(group, content->fleet);
        fputs("<tr><th>", page);
        page_put_text(page, group->label);
        const double cells[] = {year.reference.kwh,  year.tuned.kwh,   year.saved.kwh,
                                year.reference.cost, year.saved.cost,  year.reference.co2_kg,
                                year.saved.co2_kg,   year.extra_hours, year.extra_cards};
        for (int cell = 0; cell < COUNT_OF(cells); cell++) put_amount(page, cells[cell]);
        fputc('\n', page);
    }
    fputs("</table></div>\n<div id=\"fleet\" class=\"pair\"></div>\n", page);
}

static void put_warning(void *page, const char *line) {
    fputs("<li>", page);
    page_put_text(page, line);
}

static bool put_body(FILE *page, const void *context, part_error *error) {
    const page_content *content = context;
    const analysis *result = content->result;
    fprintf(page,
            "<style>\n%s</style>\n<h1>The most efficient caps and clocks</h1>\n<p class=\"note\">From %ld "
            "rows of %d sweep%s. Best means ",
            report_analysis_style, result->rows, result->series_count, result->series_count == 1 ? "" : "s");
    page_put_text(page, analysis_goal(&result->objective).text);
    fputs(".</p>\n", page);
    put_headline(page, result);
    put_recommendations(page, content);
    fputs("<ul class=\"banner\">", page);
    analysis_warn(result, &(notifier){put_warning, page});
    fputs("</ul>\n<div id=\"charts\"><noscript>The charts need JavaScript.</noscript></div>\n", page);
    put_fleet(page, content);
    fputs("<div id=\"tables\"></div>\n", page);
    char *script;
    if (asprintf(&script, "%s%s%s%s", report_analysis_data, report_analysis_plot, report_analysis_charts,
                 report_analysis_page) < 0)
        return FAIL_MEMORY(error);
    bool made = page_put_scripts(page, analysis_chart_data(result, content->fleet), script, error);
    free(script);
    return made;
}

bool analysis_page_write(const char *path, const analysis *result, fleet_plan fleet, part_error *error) {
    page_content content = {result, fleet, clamp_int(result->group_count, 0, PAGE_MAX_GROUPS)};
    return page_write(path, "PART: caps and clocks", put_body, &content, error);
}

#include "report/trace_page.h"

#include "base/text.h"
#include "report/assets.h"
#include "report/page.h"
#include "report/trace_json.h"

enum { MAX_FIGURES = 10 };

/* One cell of a table's row. A column with nothing known in it is left out. */
typedef struct {
    const char *heading;
    quantity value;
} figure_cell;

typedef struct {
    const char *name;
    figure_cell cells[MAX_FIGURES];
} figure_row;

typedef struct {
    const trace_digest *digests;
    int count;
} trace_list;

typedef figure_row row_maker(const trace_digest *digests, int index);

static quantity describe(double value, int decimals, const char *unit) {
    quantity result = {""};
    if (isfinite(value))
        TEXT_FORMAT(result.text, fabs(value) < 1e15 ? "%.*f%s" : "%.*e%s", decimals, value, unit);
    return result;
}

quantity describe_duration(double seconds) {
    return seconds < 600    ? describe(seconds, 1, " s")
           : seconds < 7200 ? describe(seconds / 60, 1, " min")
                            : describe(seconds / 3600, 1, " h");
}

quantity describe_energy(double joules) {
    return joules < 1e4     ? describe(joules, 0, " J")
           : joules < 3.6e5 ? describe(joules / 1e3, 1, " kJ")
                            : describe(joules / 3.6e6, joules < 3.6e6 ? 3 : 2, " kWh");
}

static quantity describe_late(const span_tally *span) {
    return describe(100 * spread_sum(&span->late_frames) / spread_sum(&span->frames), 1, "%");
}

static figure_row trace_figures(const trace_digest *digests, int index) {
    const trace_digest *digest = &digests[index];
    double work = digest_peak(digest, SERIES_WORK);
    double complete_j = digest_energy_is_complete(digest) ? digest_energy_j(digest) : UNKNOWN;
    return (figure_row){
        digest->path,
        {{"Energy", describe_energy(digest_energy_j(digest))},
         {"Mean power", describe(digest_power_w(digest), 1, " W")},
         {"Duration", describe_duration(digest->whole.duration_s)},
         {"Hottest", describe(digest_peak(digest, SERIES_TEMPERATURE), 0, " &deg;C")},
         {"Frame rate", describe(digest_fps(digest), 1, " fps")},
         {"Late frames", describe_late(&digest->whole)},
         {"Energy a frame", describe(complete_j / spread_sum(&digest->whole.frames), 2, " J")},
         {"Work done", describe(work, work == round(work) || work > 1e3 ? 0 : 2, "")}}};
}

static figure_row card_figures(const trace_digest *digest, int index) {
    const card_digest *card = digest->cards[index];
    const value_spread *series = card->whole.series;
    return (figure_row){
        card->id,
        {{"Energy", describe_energy(card_digest_energy_j(card))},
         {"Mean power", describe(card_digest_power_w(card), 1, " W")},
         {"Peak power", describe(spread_peak(&series[SERIES_POWER]), 1, " W")},
         {"Hottest", describe(spread_peak(&series[SERIES_TEMPERATURE]), 0, " &deg;C")},
         {"Utilisation", describe(100 * spread_mean(&series[SERIES_UTILIZATION]), 0, "%")},
         {"Clock", describe(spread_mean(&series[SERIES_CLOCK]), 0, " MHz")},
         {"GPU time", describe(spread_mean(&series[SERIES_LATENCY]), 1, " ms")},
         {"Share",
          describe(digest->card_count > 1 ? 100 * spread_mean(&series[SERIES_SHARE]) : UNKNOWN, 0, "%")}}};
}

static figure_row activity_figures(const trace_digest *digest, int index) {
    const span_tally *span = &digest->by_activity[index];
    double power_w = digest_activity_power_w(digest, index),
           fps = spread_sum(&span->frames) / span->duration_s;
    return (figure_row){digest->activities[index],
                        {{"Time", describe_duration(span->duration_s)},
                         {"Mean power", describe(power_w, 1, " W")},
                         {"Frame rate", describe(fps, 1, " fps")},
                         {"Late frames", describe_late(span)},
                         {"Energy a frame", describe(power_w / fps, 2, " J")}}};
}

static void put_table(FILE *page, const char *subject, row_maker *make, const trace_digest *of, int rows) {
    const char *headings[MAX_FIGURES] = {0};
    for (int i = 0; i < rows; i++) {
        figure_row row = make(of, i);
        for (int column = 0; column < MAX_FIGURES; column++)
            if (*row.cells[column].value.text) headings[column] = row.cells[column].heading;
    }
    fprintf(page, "<div class=\"scroll\"><table><thead><tr><th>%s", subject);
    for (int column = 0; column < MAX_FIGURES; column++)
        if (headings[column]) fprintf(page, "<th>%s", headings[column]);
    fputs("<tbody>\n", page);
    for (int i = 0; i < rows; i++) {
        figure_row row = make(of, i);
        fputs("<tr><th title=\"", page);
        page_put_text(page, row.name);
        fputs("\">", page);
        page_put_text(page, row.name);
        for (int column = 0; column < MAX_FIGURES; column++) {
            const char *text = row.cells[column].value.text;
            if (headings[column]) fprintf(page, "<td>%s", *text ? text : "&ndash;");
        }
        fputc('\n', page);
    }
    fputs("</table></div>\n", page);
}

static void put_trace(FILE *page, const trace_digest *digest, int index) {
    figure_row headline = trace_figures(digest, 0);
    fputs("<article><h1>", page);
    page_put_text(page, digest->path);
    fputs("</h1>\n<dl class=\"figures\">", page);
    for (const figure_cell *cell = headline.cells; cell < headline.cells + MAX_FIGURES; cell++)
        if (*cell->value.text) fprintf(page, "<div><dt>%s<dd>%s</div>", cell->heading, cell->value.text);
    fputs("</dl>\n", page);
    if (*digest->caveat) fprintf(page, "<p class=\"banner\">%s</p>\n", digest->caveat);
    if (digest->cut_off)
        fputs("<p class=\"banner\">The trace stops in the middle of a line, which was left out.</p>\n", page);
    if (is_known(digest_energy_j(digest)) && !digest_energy_is_complete(digest))
        fputs(
            "<p class=\"banner\">Some card's energy is unknown for some of the time. The totals are of what "
            "is known.</p>\n",
            page);
    put_table(page, "Card", card_figures, digest, digest->card_count);
    if (digest->activity_count > 0)
        put_table(page, "Activity", activity_figures, digest, digest->activity_count);
    fprintf(page, "<div id=\"charts%d\"><noscript>The charts need JavaScript.</noscript></div></article>\n",
            index);
}

static bool put_body(FILE *page, const void *context, part_error *error) {
    const trace_list *list = context;
    fprintf(page, "<style>\n%s</style>\n", report_trace_style);
    if (list->count > 1) {
        fprintf(page, "<h1>%d traces</h1>\n", list->count);
        put_table(page, "Trace", trace_figures, list->digests, list->count);
    }
    json_t *courses = json_array();
    for (int i = 0; i < list->count; i++) {
        put_trace(page, &list->digests[i], i);
        json_array_append_new(courses, digest_course_json(&list->digests[i]));
    }
    return page_put_scripts(page, courses, report_trace_charts, error);
}

bool trace_page_write(const char *path, const trace_digest *digests, int count, part_error *error) {
    return page_write(path, "PART: trace report", put_body, &(trace_list){digests, count}, error);
}

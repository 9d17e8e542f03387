#include "report/html.h"

#include "base/file.h"
#include "report/assets.h"
#include "report/page.h"

#include <stdlib.h>

enum { PICTURE_LIMIT_BYTES = 32 << 20 };

static void put_base64(FILE *page, const unsigned char *bytes, size_t size) {
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        unsigned group = 0;
        for (size_t i = 0; i < 3; i++) group = group << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++) fputc(at + i <= size ? DIGITS[group >> (18 - 6 * i) & 63] : '=', page);
    }
}

static bool put_picture(FILE *page, const char *path, part_error *error) {
    size_t size;
    char *bytes = file_read(path, PICTURE_LIMIT_BYTES, &size, error);
    if (!bytes) return false;
    fputs("<figure><img alt=\"A frame of the path-traced scene\" src=\"data:image/png;base64,", page);
    put_base64(page, (unsigned char *)bytes, size);
    fputs("\"><figcaption>Rendered on the CPU by part-render. The picture is real; the GPUs are "
          "not.</figcaption></figure>\n",
          page);
    free(bytes);
    return true;
}

static void put_headline(FILE *page, const comparison *results) {
    const sim_result *part = comparison_find(results, POLICY_PART);
    double ratio = comparison_energy_ratio(results, POLICY_PART, POLICY_LIMITER);
    if (!is_known(ratio)) return;
    fprintf(page,
            "<p class=\"headline\"><strong>%.0f%% %s energy</strong> for each frame than a frame limiter, in "
            "simulation, "
            "at %.1f fps with %.1f%% of frames avoidably late.</p>\n",
            100 * fabs(1 - ratio), ratio <= 1 ? "less" : "more", part->fps, 100 * part->late);
}

static void put_setup(FILE *page, const comparison *results, const report_subject *subject) {
    const experiment *setup = results->setup;
    fputs("<dl><dt>Simulated cards<dd>", page);
    if (setup->node_count > 1) fprintf(page, "%d nodes, each with ", setup->node_count);
    for (int i = 0; i < setup->card_count; i++) {
        if (i > 0) fputs(" + ", page);
        page_put_text(page, setup->cards[i].name);
    }
    if (setup->control != USE_EITHER) fprintf(page, "<dt>Control<dd>%s", binding_choice_name(setup->control));
    if (setup->method.forecast) fprintf(page, "<dt>Forecast<dd>%s", FORECAST_NAMES[setup->method.forecast]);
    if (setup->method.margin) fprintf(page, "<dt>Margin<dd>%s", MARGIN_NAMES[setup->method.margin]);
    fputs("<dt>Load<dd>", page);
    page_put_text(page, subject->load_name);
    fprintf(page,
            "<dt>Target<dd>%g fps, which on average takes %.0f%% of the cards' full speed"
            "<dt>Counted<dd>%d frames, after %g s of warm-up</dl>\n",
            setup->fps, 100 * setup->demand, results->policies[0].frames, setup->warm_up_s);
}

static void put_table(FILE *page, const comparison *results) {
    static const int BASELINES[] = {POLICY_STATIC, POLICY_LIMITER, SIM_ORACLE};
    fputs("<h2>Results (simulated)</h2>\n<div "
          "class=\"scroll\"><table class=\"policies\"><thead><tr><th>Policy<th>Watts<th>fps<th>1% "
          "low<th>Joules a frame"
          "<th>Avoidably late<th>vs static<th>vs limiter<th>vs oracle<tbody>\n",
          page);
    for (const sim_result *result = results->policies; result < results->policies + results->count;
         result++) {
        const char *name = sim_policy_name(result->policy);
        fprintf(page, "<tr class=\"%s\"><th>%s <small>%s</small><td>%.1f<td>%.2f<td>%.1f<td>%.3f<td>%.2f%%",
                name, name,
                result->learned_failed ? "a network failed, and the plain controller took over"
                                       : sim_policy_note(result->policy),
                result->power_w, result->fps, result->low_fps, result->joules_per_frame, 100 * result->late);
        for (int i = 0; i < COUNT_OF(BASELINES); i++) {
            double ratio = comparison_energy_ratio(results, result->policy, BASELINES[i]);
            if (is_known(ratio) && result->policy != BASELINES[i])
                fprintf(page, "<td>%+.1f%%", 100 * (ratio - 1));
            else
                fputs("<td>&ndash;", page);
        }
        fputc('\n', page);
    }
    fputs(
        "</table></div>\n<p class=\"note\">&ldquo;vs&rdquo; compares energy for each frame. A frame is late "
        "when its GPU "
        "time exceeds 1.05 frame budgets, and avoidably so unless it would be late at full speed too.</p>\n",
        page);
}

static void put_tunings(FILE *page, const comparison *results) {
    int count = 0;
    for (const sim_result *result = results->policies; result < results->policies + results->count;
         result++) {
        if (!sim_policy_is_reimplementation(result->policy)) continue;
        if (count++ == 0)
            fputs("<p class=\"note\">A re-implementation is not the tool itself. Each was tuned beforehand "
                  "on this load.",
                  page);
        fprintf(page, " <b>%s</b>: %s.", sim_policy_name(result->policy), result->tuning);
    }
    if (count > 0) fputs("</p>\n", page);
}

typedef struct {
    const comparison *results;
    const report_subject *subject;
} report_content;

static bool put_body(FILE *page, const void *context, part_error *error) {
    const comparison *results = ((const report_content *)context)->results;
    const report_subject *subject = ((const report_content *)context)->subject;
    fprintf(page, "<h1>Holding %g fps at the fewest watts</h1>\n", results->setup->fps);
    page_put_banner(page);
    fputs("<section>\n", page);
    if (subject->picture_path && !put_picture(page, subject->picture_path, error)) return false;
    fputs("<div>\n", page);
    put_headline(page, results);
    put_setup(page, results, subject);
    fputs("</div></section>\n", page);
    put_table(page, results);
    put_tunings(page, results);
    fputs("<div id=\"charts\"><noscript>The charts need JavaScript.</noscript></div>\n", page);
    return page_put_scripts(page, comparison_to_json(results, true), report_charts, error);
}

bool report_write(const char *path, const comparison *results, const report_subject *subject,
                  part_error *error) {
    return page_write(path, "PART: simulated comparison", put_body, &(report_content){results, subject},
                      error);
}

#include "top_draw.h"

#include "base/text.h"

enum {
    METER_WIDTH = 12,
    METER_NEEDS_COLUMNS = 76,
    HEAT_LIMIT_WIDTH = 19,
    ROWS_FOR_MARGINS = 12,
    ROWS_FOR_A_REASON = 3
};

static void draw_budget(top_page *page, const top_view *view, bool with_meter) {
    double power_w = view_power_w(view), budget_w = json_reading_at(view->status, "budget_w");
    if (is_known(power_w)) page_print(page, INK_STRONG, "   %.0f W", power_w);
    if (!(budget_w > 0)) return;
    /* The budget is for all cards, so some of them cannot be held against it. */
    if (view->is_selection || view->hidden > 0 || !is_known(power_w)) {
        page_print(page, INK_PLAIN, "   machine's budget %.0f W", budget_w);
        return;
    }
    page_print(page, INK_PLAIN, " of a %.0f W budget", budget_w);
    if (!with_meter || page->width < METER_NEEDS_COLUMNS) return;
    page_print(page, INK_PLAIN, " ");
    int start = page->column, filled = (int)round(METER_WIDTH * clamp(power_w / budget_w, 0, 1));
    page_fill_to(page, power_w > budget_w ? INK_WARNING : INK_GOOD, start + filled,
                 page->unicode ? L'━' : L'#');
    page_fill_to(page, INK_FAINT, start + METER_WIDTH, page->unicode ? L'─' : L'-');
}

static void draw_title(top_page *page, const top_view *view, bool is_live) {
    page_print(page, INK_STRONG, " part top");
    draw_budget(page, view, is_live);
    double max_c = json_reading_at(view->status, "max_temp_c");
    if (max_c > 0 && page->column + HEAT_LIMIT_WIDTH <= page->width)
        page_print(page, INK_PLAIN, "   heat limit %.0f%s", max_c, degrees(page));
    char partd[256] = "no partd";
    if (view->status)
        TEXT_FORMAT(partd, "partd %.20s, up %s", json_text_at(view->status, "partd", "?"),
                    cell_of_duration(json_reading_at(view->status, "uptime_s")).text);
    int column = is_live ? page->width - page_width_of(page, partd) - 1 : page->column + 3;
    if (column > page->column + 1 && (view->status || view->partd_fault.kind == ERROR_MISSING)) {
        page_fill_to(page, INK_PLAIN, column, L' ');
        page_print(page, INK_FAINT, "%s", partd);
    }
    page_end_line(page);
}

static void explain_no_jobs(top_page *page, const top_view *view) {
    char text[sizeof view->partd_fault.message + 100];
    if (view->status)
        TEXT_FORMAT(text, "No jobs%s. Those of `part run` and `part tune` appear here.",
                    view->is_selection ? " on these cards" : "");
    else if (view->partd_fault.kind)
        TEXT_FORMAT(text, "Jobs cannot be shown (%s). See `part doctor`.", view->partd_fault.message);
    else
        TEXT_COPY(text, "Asking partd for its jobs.");
    page_paragraph(page, view->status || view->partd_fault.kind == ERROR_MISSING ? INK_FAINT : INK_WARNING,
                   text);
}

static void draw_keys(top_page *page, const top_scroll *scroll, int job_count) {
    while (page->row < page->height - 1) page_end_line(page);
    page_print(page, INK_STRONG, " q");
    page_print(page, INK_FAINT, " quit");
    if (scroll->shown > 0 && scroll->shown < job_count) {
        page_print(page, INK_PLAIN, "   jobs %d-%d of %d", scroll->first + 1, scroll->first + scroll->shown,
                   job_count);
        page_print(page, INK_STRONG, "   %s PgUp PgDn", page->unicode ? "↑ ↓" : "Up Down");
        page_print(page, INK_FAINT, " scroll");
    }
    page_end_line(page);
}

void draw_page(top_page *page, const top_view *view, const top_history *history, top_scroll *scroll) {
    json_t *jobs = view_jobs(view);
    int job_count = (int)json_array_size(jobs), margin = page->height >= ROWS_FOR_MARGINS;
    int end_row = page->height - (history && page->height > 4); /* the last is for the keys */
    draw_title(page, view, history);
    if (margin) page_end_line(page);

    /* Jobs may take up to half of the room, but not the cards' one line each. A reason for none needs less.
     */
    int room = end_row - page->row - margin;
    int for_jobs = clamp_int(job_count ? job_count + 1 : ROWS_FOR_A_REASON, 0, room / 2);
    int for_cards =
        clamp_int(view->card_count + 1, room - for_jobs, room - clamp_int(for_jobs, 0, job_count ? 3 : 1));
    draw_cards(page, view, history, for_cards);
    if (margin) page_end_line(page);

    scroll->shown = clamp_int(end_row - page->row - 1, 0, job_count);
    scroll->first = clamp_int(scroll->first, 0, job_count - scroll->shown);
    if (job_count == 0) explain_no_jobs(page, view);
    if (scroll->shown > 0) draw_jobs(page, view, history, jobs, scroll->first, scroll->shown + 1);
    if (end_row < page->height) draw_keys(page, scroll, job_count);
    json_decref(jobs);
}

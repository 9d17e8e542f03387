/* The cards: a panel of graphs each where there is room, and else a line each. */
#include "top_draw.h"

#include "base/text.h"
#include "broker/wire.h"

#include <stdlib.h>
#include <string.h>

enum {
    PANEL_TEXT_ROWS = 2,
    TALLEST_GRAPH = 6,
    PANEL_NEEDS_COLUMNS = 72,
    CAP_NEEDS_COLUMNS = 20,
    GRAPH_GAP = 2
};
static const double COLD_C = 20, HOT_C = 95;

enum { NUMBER, NAME, POWER, CAP, POWER_GRAPH, LOAD, CORE, MEMORY, HEAT, STATE };
static const table_column COLUMNS[] = {
    [NUMBER] = {"GPU", COLUMN_NUMBER, 3, 0},  [NAME] = {"NAME", COLUMN_TEXT, 10, 4},
    [POWER] = {"POWER", COLUMN_NUMBER, 5, 1}, [CAP] = {"CAP", COLUMN_NUMBER, 5, 8},
    [POWER_GRAPH] = {"", COLUMN_GRAPH, 8, 6}, [LOAD] = {"LOAD", COLUMN_NUMBER, 4, 2},
    [CORE] = {"CORE", COLUMN_NUMBER, 8, 7},   [MEMORY] = {"MEMORY", COLUMN_NUMBER, 8, 9},
    [HEAT] = {"TEMP", COLUMN_NUMBER, 5, 3},   [STATE] = {"STATE", COLUMN_TEXT, 20, 5}};

static table_cell describe_holding(const json_t *held) {
    table_cell cell = {"", INK_FAINT};
    gpu_limits applied;
    wire_to_limits(json_object_get(held, "applied"), &applied);
    const char *imposed_by = json_text_at(held, "imposed_by", NULL);
    if (!limits_are_none(applied)) {
        cell.ink = imposed_by ? INK_WARNING : INK_GOOD;
        TEXT_FORMAT(cell.text, "%s%s%s", imposed_by ? imposed_by : "", imposed_by ? ": " : "",
                    limits_describe(applied).text);
    } else if (json_reading_at(held, "jobs") > 0) {
        TEXT_FORMAT(cell.text, "owner's settings%s",
                    json_is_true(json_object_get(held, "other_users")) ? ": in use without partd" : "");
    }
    return cell;
}

static table_cell describe_state(const top_view *view, const top_card *card) {
    table_cell failed = {.ink = INK_BAD};
    switch (card->state) {
    case CARD_OPENING: return (table_cell){"opening", INK_FAINT};
    case CARD_ASLEEP: return (table_cell){"asleep", INK_FAINT};
    case CARD_RESTING: return (table_cell){"idle; not read, so that it may sleep", INK_FAINT};
    case CARD_STUCK: return (table_cell){"driver not answering", INK_BAD};
    case CARD_FAILED: TEXT_FORMAT(failed.text, "failed: %s", card->fault.message); return failed;
    default: return describe_holding(view_card_in_partd(view, card));
    }
}

/* What tells cards apart comes last in their names, and would be the first to be cut. */
static const char *model_of(const char *name) {
    static const char *const BRANDS[] = {"NVIDIA ", "GeForce "};
    for (int i = 0; i < COUNT_OF(BRANDS); i++)
        if (text_starts_with(name, BRANDS[i])) name += strlen(BRANDS[i]);
    return name;
}

static table_row describe_card(const top_page *page, const top_view *view, const top_card *card) {
    const gpu_sample *sample = &card->sample;
    table_row row = {.cells = {[NUMBER] = cell_of_reading(card->index, 0, ""),
                               [POWER] = cell_of_reading(sample->power_w, 0, " W"),
                               [CAP] = cell_of_reading(card->cap_w, 0, " W"),
                               [LOAD] = cell_of_reading(100 * sample->utilization, 0, "%"),
                               [CORE] = cell_of_reading(sample->core_mhz, 0, " MHz"),
                               [MEMORY] = cell_of_reading(sample->memory_mhz, 0, " MHz"),
                               [HEAT] = cell_of_reading(sample->temperature_c, 0, degrees(page)),
                               [STATE] = describe_state(view, card)},
                     .graph = {NULL, 0, fmax(card->default_cap_w, card->cap_w), INK_POWER}};
    TEXT_COPY(row.cells[NAME].text, model_of(card->name));
    row.cells[NUMBER].ink = INK_STRONG;
    double max_c = json_reading_at(view->status, "max_temp_c");
    if (max_c > 0 && sample->temperature_c > max_c) row.cells[HEAT].ink = INK_BAD;
    return row;
}

static void draw_panel_title(top_page *page, const table_row *row) {
    const table_cell *state = &row->cells[STATE];
    int name_width = clamp_int(page_width_of(page, row->cells[NAME].text), 0, page->width / 2);
    page_print(page, INK_STRONG, " %s ", row->cells[NUMBER].text);
    page_cell(page, INK_STRONG, name_width, false, row->cells[NAME].text);
    page_print(page, INK_PLAIN, " ");
    int state_width = clamp_int(page_width_of(page, state->text), 0, page->width - page->column - 4);
    page_fill_to(page, INK_FAINT, page->width - 1 - state_width - (state_width > 0),
                 page->unicode ? L'─' : L'-');
    page_print(page, INK_PLAIN, " ");
    page_cell(page, state->ink, state_width, false, state->text);
    page_end_line(page);
}

static void draw_panel(top_page *page, const table_row *row, const top_card *card, const top_series *series,
                       int graph_rows) {
    static const char *const LABELS[CARD_GRAPHS] = {"power", "load", "core", "temp"};
    static const int CELLS[CARD_GRAPHS] = {POWER, LOAD, CORE, HEAT};
    const page_graph graphs[CARD_GRAPHS] = {{&series[GRAPH_POWER], 0, row->graph.high, INK_POWER},
                                            {&series[GRAPH_LOAD], 0, 1, INK_LOAD},
                                            {&series[GRAPH_CLOCK], 0, card->max_mhz, INK_CLOCK},
                                            {&series[GRAPH_HEAT], COLD_C, HOT_C, INK_HEAT}};
    int pitch = (page->width - 2 + GRAPH_GAP) / CARD_GRAPHS;
    draw_panel_title(page, row);
    for (int i = 0; i < CARD_GRAPHS; i++) {
        const table_cell *value = &row->cells[CELLS[i]];
        page_fill_to(page, INK_PLAIN, 1 + i * pitch, L' ');
        page_print(page, graphs[i].ink, "%s ", LABELS[i]);
        page_print(page, value->ink == INK_PLAIN ? INK_STRONG : value->ink, "%s", value->text);
        if (i == GRAPH_POWER && is_known(card->sample.power_w + card->cap_w) && pitch >= CAP_NEEDS_COLUMNS)
            page_print(page, INK_FAINT, " of %.0f", card->cap_w);
    }
    page_end_line(page);
    for (int line = 0; line < graph_rows; line++) {
        for (int i = 0; i < CARD_GRAPHS; i++) {
            page_fill_to(page, INK_PLAIN, 1 + i * pitch, L' ');
            page_graph_row(page, &graphs[i], pitch - GRAPH_GAP, line, graph_rows);
        }
        page_end_line(page);
    }
}

static void explain_no_cards(top_page *page, const top_view *view) {
    page_paragraph(page, INK_WARNING,
                   !view->listed      ? "Waiting for the drivers to list their cards."
                   : view->hidden > 0 ? SELECTION_VARIABLES " hides every GPU."
                                      : "No GPU found. See `part doctor`.");
}

static void draw_lines(top_page *page, const table_row *cards, int count, bool has_graphs, int rows) {
    int shown = count < rows ? count : clamp_int(rows - 2, 1, count);
    table_draw(page, &(top_table){COLUMNS, COUNT_OF(COLUMNS), has_graphs, cards, count}, 0, shown);
    if (shown == count || rows < 3) return;
    page_print(page, INK_FAINT, " and %d more; choose with --gpu", count - shown);
    page_end_line(page);
}

void draw_cards(top_page *page, const top_view *view, const top_history *history, int rows) {
    int count = view->card_count;
    if (view->nvml_fault.kind && view->nvml_fault.kind != ERROR_MISSING && rows > count + 1) {
        page_print(page, INK_BAD, " NVIDIA: %s", view->nvml_fault.message);
        page_end_line(page);
        rows--;
    }
    if (count == 0) explain_no_cards(page, view);
    table_row *cards = count > 0 ? calloc((size_t)count, sizeof *cards) : NULL;
    if (!cards) return;
    for (int i = 0; i < count; i++) {
        cards[i] = describe_card(page, view, &view->cards[i]);
        if (history) cards[i].graph.series = &history->cards[i][GRAPH_POWER];
    }
    int graph_rows = (rows + 1) / count - PANEL_TEXT_ROWS - 1; /* with an empty line between panels */
    if (history && graph_rows > 0 && page->width >= PANEL_NEEDS_COLUMNS) {
        for (int i = 0; i < count; i++) {
            if (i > 0) page_end_line(page);
            draw_panel(page, &cards[i], &view->cards[i], history->cards[i],
                       clamp_int(graph_rows, 1, TALLEST_GRAPH));
        }
    } else {
        draw_lines(page, cards, count, history, rows);
    }
    free(cards);
}

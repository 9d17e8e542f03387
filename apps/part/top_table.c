#include "top_table.h"

#include "base/text.h"

enum { GAP = 2, WIDEST_TEXT = 64 };

static int natural_width(const top_page *page, const top_table *table, int at) {
    const table_column *column = &table->columns[at];
    if (column->kind == COLUMN_GRAPH) return table->has_graphs ? HISTORY_LENGTH : 0;
    int width = page_width_of(page, column->title);
    for (int i = 0; i < table->row_count; i++) {
        int needed = page_width_of(page, table->rows[i].cells[at].text);
        if (needed > width) width = needed;
    }
    /* A number's column keeps its least width, so that the table stands still as readings change. */
    return clamp_int(width, column->kind == COLUMN_NUMBER ? column->least_width : 0, WIDEST_TEXT);
}

/* A column that is left out gets width 0. What room is over goes to text first, and then to the graph. */
static void choose_widths(const top_page *page, const top_table *table, int *widths) {
    int natural[TABLE_MAX_COLUMNS] = {0}, room = page->width + GAP - 1;
    bool full = false;
    for (int rank = 0; rank < table->column_count && !full; rank++)
        for (int i = 0; i < table->column_count; i++) {
            const table_column *column = &table->columns[i];
            if (column->rank != rank) continue;
            natural[i] = natural_width(page, table, i);
            int least =
                column->kind == COLUMN_NUMBER ? natural[i] : clamp_int(natural[i], 0, column->least_width);
            full = least > 0 && least + GAP > room && rank > 0;
            if (least == 0 || full) continue;
            widths[i] = least;
            room -= least + GAP;
        }
    for (int graphs = 0; graphs <= 1; graphs++)
        for (bool grew = true; grew;) {
            grew = false;
            for (int i = 0; i < table->column_count && room > 0; i++) {
                if ((table->columns[i].kind == COLUMN_GRAPH) != graphs || !widths[i] ||
                    widths[i] == natural[i])
                    continue;
                widths[i]++;
                room--;
                grew = true;
            }
        }
}

/* A NULL row is the heading. */
static void draw_row(top_page *page, const top_table *table, const int *widths, const table_row *row) {
    page_ink background = row ? INK_PLAIN : INK_HEADING;
    for (int i = 0; i < table->column_count; i++) {
        const table_column *column = &table->columns[i];
        if (widths[i] == 0) continue;
        page_fill_to(page, background, page->column ? page->column + GAP : 1, L' ');
        if (row && column->kind == COLUMN_GRAPH)
            page_graph_row(page, &row->graph, widths[i], 0, 1);
        else
            page_cell(page, row ? row->cells[i].ink : INK_HEADING, widths[i], column->kind == COLUMN_NUMBER,
                      row ? row->cells[i].text : column->title);
    }
    page_fill_to(page, background, page->width, L' ');
    page_end_line(page);
}

void table_draw(top_page *page, const top_table *table, int first, int count) {
    int widths[TABLE_MAX_COLUMNS] = {0};
    choose_widths(page, table, widths);
    draw_row(page, table, widths, NULL);
    for (int i = first; i < first + count && i < table->row_count; i++)
        draw_row(page, table, widths, &table->rows[i]);
}

table_cell cell_of_reading(double value, int decimals, const char *unit) {
    table_cell cell = {"-", INK_FAINT};
    if (!isfinite(value)) return cell;
    cell.ink = INK_PLAIN;
    if (fabs(value) < 1e8)
        TEXT_FORMAT(cell.text, "%.*f%s", decimals, value, unit);
    else
        TEXT_FORMAT(cell.text, "%.2g%s", value, unit);
    return cell;
}

table_cell cell_of_duration(double seconds) {
    if (seconds >= 2 * 86400) return cell_of_reading(floor(seconds / 86400), 0, " d");
    if (seconds >= 2 * 3600) return cell_of_reading(floor(seconds / 3600), 0, " h");
    if (seconds >= 2 * 60) return cell_of_reading(floor(seconds / 60), 0, " min");
    return cell_of_reading(floor(seconds), 0, " s");
}

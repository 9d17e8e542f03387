#include "report/grid.h"

#include "report/page.h"

#include <stdarg.h>
#include <stdlib.h>

static grid_cell *last_cell(grid *table) {
    return table->out_of_memory ? NULL : &table->cells.items[table->cells.count - 1];
}

void grid_add(grid *table, const char *format, ...) {
    grid_cell cell = {0};
    va_list values;
    va_start(values, format);
    vsnprintf(cell.text, sizeof cell.text, format, values);
    va_end(values);
    if (!ARRAY_PUSH(table->cells, cell)) table->out_of_memory = true;
}

void grid_add_row(grid *table, const char *name, bool stressed) {
    grid_add(table, "%s", name);
    grid_cell *cell = last_cell(table);
    if (!cell) return;
    cell->starts_row = true;
    cell->stressed = stressed;
}

void grid_detail(grid *table, const char *format, ...) {
    grid_cell *cell = last_cell(table);
    va_list values;
    va_start(values, format);
    if (cell) vsnprintf(cell->detail, sizeof cell->detail, format, values);
    va_end(values);
}

static bool finish(grid table) {
    free(table.cells.items);
    return !table.out_of_memory;
}

bool grid_put_html(FILE *page, grid table) {
    int row = 0;
    fputs("<div class=\"scroll\"><table><thead>", page);
    for (size_t i = 0; i < table.cells.count; i++) {
        const grid_cell *cell = &table.cells.items[i];
        if (cell->starts_row && ++row == 2) fputs("<tbody>", page);
        if (cell->starts_row) fputs(cell->stressed ? "\n<tr class=\"part\">" : "\n<tr>", page);
        fputs(cell->starts_row || row == 1 ? "<th>" : "<td>", page);
        page_put_text(page, cell->text);
        if (!*cell->detail) continue;
        fputs("<small>", page);
        page_put_text(page, cell->detail);
        fputs("</small>", page);
    }
    fputs("\n</table></div>\n", page);
    return finish(table);
}

/* In characters of UTF-8. */
static int width_of(const char *text) {
    int width = 0;
    for (; *text; text++) width += (*text & 0xC0) != 0x80;
    return width;
}

typedef struct {
    int text, detail;
} column_width;

static int wider(int width, const char *text) { return width_of(text) > width ? width_of(text) : width; }

static void measure(const grid *table, size_t heading_count, column_width *widths) {
    for (size_t i = heading_count; i < table->cells.count; i++) {
        column_width *width = &widths[i % heading_count];
        width->text = wider(width->text, table->cells.items[i].text);
        if (i % heading_count > 0) width->detail = wider(width->detail, table->cells.items[i].detail);
    }
    for (size_t i = 0; i < heading_count; i++) {
        widths[i].detail += widths[i].detail > 0;
        int heading = wider(width_of(table->cells.items[i].text), table->cells.items[i].detail);
        if (heading > widths[i].text + widths[i].detail) widths[i].text = heading - widths[i].detail;
    }
}

static void put_headings(FILE *stream, const grid_cell *cells, size_t count, const column_width *widths) {
    bool has_details = false;
    for (size_t i = 0; i < count; i++) has_details |= *cells[i].detail != 0;
    for (int line = 0; line < 1 + has_details; line++) {
        fprintf(stream, "%-*s", widths[0].text, line ? cells[0].detail : cells[0].text);
        for (size_t i = 1; i < count; i++)
            fprintf(stream, "  %*s", widths[i].text + widths[i].detail,
                    line ? cells[i].detail : cells[i].text);
        fputc('\n', stream);
    }
}

static void put_row(FILE *stream, const grid_cell *cells, size_t count, const column_width *widths) {
    fputs(cells[0].text, stream);
    int padding = widths[0].text - width_of(cells[0].text);
    for (size_t i = 1; i < count; i++) {
        const char *gap = *cells[i].detail ? " " : "";
        fprintf(stream, "%*s%s%s%s", padding + 2 + widths[i].text - width_of(cells[i].text), "",
                cells[i].text, gap, cells[i].detail);
        padding = widths[i].detail - width_of(gap) - width_of(cells[i].detail);
    }
    fputc('\n', stream);
}

bool grid_put_text(FILE *stream, grid table) {
    if (table.out_of_memory) return finish(table);
    size_t columns = 1;
    while (columns < table.cells.count && !table.cells.items[columns].starts_row) columns++;
    column_width *widths = calloc(columns, sizeof *widths);
    table.out_of_memory = !widths;
    if (widths) {
        measure(&table, columns, widths);
        put_headings(stream, table.cells.items, columns, widths);
        for (size_t i = columns; i < table.cells.count; i += columns)
            put_row(stream, &table.cells.items[i], columns, widths);
    }
    free(widths);
    return finish(table);
}

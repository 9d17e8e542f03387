/* Lines of text and graphs, cut to a width, for the screen or for a plain snapshot. Whatever text goes in,
 * each character that comes out is harmless and takes the columns that were counted for it. */
#ifndef PART_APPS_TOP_PAGE_H
#define PART_APPS_TOP_PAGE_H

#include "top_view.h"

#include <wchar.h>

enum { PAGE_MAX_COLUMNS = 1024 };

typedef enum {
    INK_PLAIN,
    INK_FAINT,
    INK_STRONG,
    INK_HEADING,
    INK_GOOD,
    INK_WARNING,
    INK_BAD,
    INK_POWER,
    INK_LOAD,
    INK_CLOCK,
    INK_HEAT,
    INKS
} page_ink;

typedef struct top_page top_page;

struct top_page {
    int width, height;
    bool unicode;
    void (*show_line)(const top_page *page);

    int row, column; /* of the next character */
    int length;
    wchar_t characters[PAGE_MAX_COLUMNS];
    page_ink inks[PAGE_MAX_COLUMNS];
};

void page_print(top_page *page, page_ink ink, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* Exactly `width` columns: padded, or cut with a mark. */
void page_cell(top_page *page, page_ink ink, int width, bool to_right, const char *text);
void page_fill_to(top_page *page, page_ink ink, int column, wchar_t character);
void page_end_line(top_page *page);
/* Whole lines, indented by one column and broken at spaces. */
void page_paragraph(top_page *page, page_ink ink, const char *text);
int page_width_of(const top_page *page, const char *text);

typedef struct {
    const top_series *series; /* may be NULL */
    double low, high;         /* `high` rises to the highest value shown */
    page_ink ink;
} page_graph;

/* One of a graph's rows, counted from the top. The newest value is at the right. */
void page_graph_row(top_page *page, const page_graph *graph, int width, int row, int rows);

#endif

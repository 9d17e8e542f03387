/* A table that gives up its least needed columns to fit the page. */
#ifndef PART_APPS_TOP_TABLE_H
#define PART_APPS_TOP_TABLE_H

#include "top_page.h"

enum { TABLE_MAX_COLUMNS = 16 };

typedef enum { COLUMN_TEXT, COLUMN_NUMBER, COLUMN_GRAPH } column_kind;

typedef struct {
    const char *title;
    column_kind kind;
    int least_width; /* text is cut to it, and a graph shrunk, before a more needed column goes */
    int rank;        /* the highest goes first; each is used once */
} table_column;

typedef struct {
    char text[160];
    page_ink ink;
} table_cell;

typedef struct {
    table_cell cells[TABLE_MAX_COLUMNS];
    page_graph graph;
} table_row;

typedef struct {
    const table_column *columns;
    int column_count;
    bool has_graphs;
    const table_row *rows;
    int row_count;
} top_table;

/* The heading, and `count` rows from `first`. All rows count toward the widths. */
void table_draw(top_page *page, const top_table *table, int first, int count);

/* The value and its unit, or "-". */
table_cell cell_of_reading(double value, int decimals, const char *unit);
table_cell cell_of_duration(double seconds);

#endif

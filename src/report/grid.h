/* A table of text, built once and then written as HTML or for a terminal. */
#ifndef PART_REPORT_GRID_H
#define PART_REPORT_GRID_H

#include "base/array.h"

#include <stdio.h>

typedef struct {
    char text[112], detail[112]; /* the detail, such as an interval, is shown smaller */
    bool starts_row, stressed;
} grid_cell;

/* Starts as all zeros. The first row holds the headings; every row has a name and as many cells as that. */
typedef struct {
    ARRAY(grid_cell) cells;
    bool out_of_memory;
} grid;

void grid_add_row(grid *table, const char *name, bool stressed);
void grid_add(grid *table, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Of the cell just added. */
void grid_detail(grid *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Each frees the table, and is false if memory ran out while it was built. */
bool grid_put_html(FILE *page, grid table);
/* Leaves out the details of the rows' names. */
bool grid_put_text(FILE *stream, grid table);

#endif

/* The parts of `part top`'s page. A NULL history means a plain snapshot: everything, and no graphs. */
#ifndef PART_APPS_TOP_DRAW_H
#define PART_APPS_TOP_DRAW_H

#include "top_table.h"

/* Each takes at most `rows` lines. */
void draw_cards(top_page *page, const top_view *view, const top_history *history, int rows);
void draw_jobs(top_page *page, const top_view *view, const top_history *history, const json_t *jobs,
               int first, int rows);

typedef struct {
    int first, shown; /* of the jobs; drawing corrects the one and sets the other */
} top_scroll;

void draw_page(top_page *page, const top_view *view, const top_history *history, top_scroll *scroll);

static inline const char *degrees(const top_page *page) { return page->unicode ? " °C" : " C"; }

#endif

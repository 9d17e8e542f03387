#include "top_page.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_EMOJI = 0x1F000, LAST_EMOJI = 0x1FFFF, BAR_LEVELS = 8 };
static const double HEADROOM = 8.0 / 7; /* keeps the bars off the line above */

/* Terminals disagree on the width of emoji and of what combines, so those are not shown either. */
static wchar_t next_character(const top_page *page, const char **text) {
    long code = text_next_character(text);
    if (!text_is_printable(code) || (code >= FIRST_EMOJI && code <= LAST_EMOJI)) return L'?';
    return code < 0x80 || (page->unicode && wcwidth((wchar_t)code) > 0) ? (wchar_t)code : L'?';
}

static void put(top_page *page, page_ink ink, wchar_t character) {
    page->column += wcwidth(character);
    if (page->column > page->width || page->column > PAGE_MAX_COLUMNS) return;
    page->characters[page->length] = character;
    page->inks[page->length++] = ink;
}

int page_width_of(const top_page *page, const char *text) {
    int width = 0;
    while (*text) width += wcwidth(next_character(page, &text));
    return width;
}

void page_print(top_page *page, page_ink ink, const char *format, ...) {
    char text[PAGE_MAX_COLUMNS];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (const char *next = text; *next;) put(page, ink, next_character(page, &next));
}

void page_fill_to(top_page *page, page_ink ink, int column, wchar_t character) {
    while (page->column < column) put(page, ink, character);
}

void page_cell(top_page *page, page_ink ink, int width, bool to_right, const char *text) {
    int end = page->column + width, needed = page_width_of(page, text);
    bool cut = needed > width;
    if (to_right) page_fill_to(page, ink, end - needed, L' ');
    while (*text) {
        wchar_t character = next_character(page, &text);
        if (page->column + wcwidth(character) > end - cut) break;
        put(page, ink, character);
    }
    if (cut && width > 0) put(page, ink, page->unicode ? L'…' : L'~');
    page_fill_to(page, ink, end, L' ');
}

void page_end_line(top_page *page) {
    if (page->row < page->height) page->show_line(page);
    page->row++;
    page->column = page->length = 0;
}

void page_paragraph(top_page *page, page_ink ink, const char *text) {
    while (*text) {
        char word[PAGE_MAX_COLUMNS];
        size_t size = strcspn(text, " ");
        TEXT_FORMAT(word, " %.*s", (int)size, text);
        if (page->column > 0 && page->column + page_width_of(page, word) > page->width) page_end_line(page);
        page_print(page, ink, "%s", word);
        text += size + strspn(text + size, " ");
    }
    page_end_line(page);
}

void page_graph_row(top_page *page, const page_graph *graph, int width, int row, int rows) {
    const wchar_t *bars = page->unicode ? L" ▁▂▃▄▅▆▇█" : L" __..==##";
    int count = graph->series ? clamp_int(graph->series->count, 0, width) : 0, below = rows - 1 - row;
    double high = graph->high;
    for (int age = 0; age < count; age++) high = fmax(high, graph->series->values[age]);
    high = graph->low + HEADROOM * (high - graph->low);
    for (int age = width - 1; age >= 0; age--) {
        double value = age < count ? graph->series->values[age] : UNKNOWN;
        if (!is_known(value)) {
            put(page, INK_FAINT, below == 0 && page->unicode ? L'·' : L' ');
            continue;
        }
        double part = high > graph->low ? clamp((value - graph->low) / (high - graph->low), 0, 1) : 0;
        int level = (int)fmax(1, round(part * rows * BAR_LEVELS)); /* zero still shows, unlike unknown */
        put(page, graph->ink, bars[clamp_int(level - below * BAR_LEVELS, 0, BAR_LEVELS)]);
    }
}

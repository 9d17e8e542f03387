/* What every self-contained HTML report is made of. */
#ifndef PART_REPORT_PAGE_H
#define PART_REPORT_PAGE_H

#include "formats/json.h"

#include <stdio.h>

/* Escaped, so that a user's names stay text. */
void page_put_text(FILE *page, const char *text);
/* Says that everything on the page is simulated. */
void page_put_banner(FILE *page);
/* The JSON that `script` finds in #data, the chart library, and the script. Releases `data`. */
bool page_put_scripts(FILE *page, json_t *data, const char *script, part_error *error);

typedef bool (*page_body)(FILE *page, const void *context, part_error *error);
/* Frames the body, and replaces the file atomically. */
bool page_write(const char *path, const char *title, page_body put_body, const void *context,
                part_error *error);

#endif

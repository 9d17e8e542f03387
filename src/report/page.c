#include "report/page.h"

#include "base/file.h"
#include "report/assets.h"

#include <stdlib.h>
#include <string.h>

void page_put_text(FILE *page, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            fprintf(page, "&#%d;", *text);
        else
            fputc(*text, page);
    }
}

void page_put_banner(FILE *page) {
    fputs("<p class=\"banner\"><strong>Simulated.</strong> Every watt, joule, clock and frame rate on this "
          "page comes from PART's simulator, whose cards are models fitted to published measurements. No GPU "
          "was used.</p>\n",
          page);
}

bool page_put_scripts(FILE *page, json_t *data, const char *script, part_error *error) {
    char *text = json_dumps(data, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(5));
    json_decref(data);
    if (!text) return FAIL_MEMORY(error);
    fputs("<script type=\"application/json\" id=\"data\">", page);
    for (const char *at = text; *at; at++) { /* a user's name must not be able to end the script */
        if (*at == '<')
            fputs("\\u003c", page);
        else
            fputc(*at, page);
    }
    free(text);
    fprintf(page,
            "</script>\n<script>\n/* Chart.js: MIT licence, copyright the Chart.js contributors. "
            "*/\n%s\n</script>\n<script>\n%s%s</script>\n",
            report_chart_library, report_common, script);
    return true;
}

bool page_write(const char *path, const char *title, page_body put_body, const void *context,
                part_error *error) {
    char *text = NULL;
    size_t size = 0;
    FILE *page = open_memstream(&text, &size);
    if (!page) return FAIL_MEMORY(error);
    fprintf(page,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n<title>%s</title>\n<style>\n%s</style>\n<main>\n",
            title, report_style);
    bool made = put_body(page, context, error);
    fputs("<footer>Made by PART " PART_VERSION ".</footer>\n</main>\n</html>\n", page);
    made = (fclose(page) == 0 || FAIL_MEMORY(error)) && made && file_replace(path, text, size, error);
    free(text);
    return made;
}

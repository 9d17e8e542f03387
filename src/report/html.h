/* A comparison as one self-contained HTML file. */
#ifndef PART_REPORT_HTML_H
#define PART_REPORT_HTML_H

#include "report/comparison.h"

typedef struct {
    const char *load_name;
    const char *picture_path; /* a PNG file, or NULL */
} report_subject;

bool report_write(const char *path, const comparison *results, const report_subject *subject,
                  part_error *error);

#endif

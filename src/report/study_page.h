/* A finished study as one self-contained HTML file. */
#ifndef PART_REPORT_STUDY_PAGE_H
#define PART_REPORT_STUDY_PAGE_H

#include "study/study.h"

bool study_page_write(const char *path, const study *work, part_error *error);

#endif

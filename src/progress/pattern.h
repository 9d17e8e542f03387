/* A PCRE2 pattern whose cost is bounded in proportion to the text that it is given. */
#ifndef PART_PROGRESS_PATTERN_H
#define PART_PROGRESS_PATTERN_H

#include "progress/lines.h"

typedef struct line_pattern line_pattern;

typedef struct {
    const char *text; /* empty if the group took no part in the match */
    size_t length;
} pattern_group;

/* The pattern must have a group. */
line_pattern *pattern_open(const char *source, part_error *error);
void pattern_close(line_pattern *pattern);

/* Finds the line's first match. In an unfinished line, one whose first group could still grow is none. */
bool pattern_match(line_pattern *pattern, const output_line *line);
/* These two are about the latest match, and need its line unchanged. */
pattern_group pattern_get(const line_pattern *pattern, int group);
/* Unknown if the group holds no number; `error`, which may be NULL, then says why and on which line. */
double pattern_number(const line_pattern *pattern, int group, part_error *error);

/* Says that the pattern, which the user knows as `name`, never matched. */
void pattern_explain_no_match(const line_pattern *pattern, const char *name, const line_splitter *lines,
                              part_error *error);
/* Puts the line's number and stream before the message. */
void pattern_blame_line(const output_line *line, part_error *error);

#endif

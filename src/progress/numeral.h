/* Numbers as programs print them for people. The decimal mark is a point. */
#ifndef PART_PROGRESS_NUMERAL_H
#define PART_PROGRESS_NUMERAL_H

#include <stdbool.h>
#include <stddef.h>

/* Takes thousands separators between groups of three, an exponent, and a suffix k, M, G or T. Unknown for
 * anything else, such as 12,5 or 1.234.567. */
double numeral_read(const char *text, size_t length);
/* Given the rest of an unfinished line after a number: whether more of that number may yet come. */
bool numeral_may_grow(const char *rest);
/* Whether a cut before `at` in `line` would fall at the comma, exponent or suffix of a number. */
bool numeral_spans(const char *line, const char *at);

#endif

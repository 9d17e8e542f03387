/* Bounded strings and strict numbers. */
#ifndef PART_BASE_TEXT_H
#define PART_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Always terminates `out`; false if the text was cut. */
bool text_format(char *out, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));
#define TEXT_FORMAT(array, ...) text_format(array, sizeof(array), __VA_ARGS__)
#define TEXT_COPY(array, text) text_format(array, sizeof(array), "%s", text)

/* Cuts white space from both ends, in place. */
char *text_trim(char *text);
bool text_starts_with(const char *text, const char *prefix);
/* The length of the UTF-8 byte-order mark that `text` starts with, or 0. */
size_t text_mark_bytes(const char *text);

/* The index of `text` among `names`, or -1. */
int text_find(const char *text, const char *const *names, int count);
/* Decodes UTF-8 in any locale, and steps past what it read. -1 for a byte that starts no character. */
long text_next_character(const char **text);
bool text_is_printable(long code);
/* Puts '?' for each control character, change of direction and byte that is not UTF-8, so that text from a
 * file or a program cannot drive the terminal. */
void text_make_printable(char *text);
/* Replaces all but letters, digits and ".-_", so that the text names one plain file. */
void text_make_file_name(char *text);

/* The whole text must be one finite decimal number. */
bool text_to_number(const char *text, double *value);
bool text_to_integer(const char *text, long long *value);

/* ctype.h costs a call for its table, which counts when it is asked for every byte of a capture. */
static inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
static inline bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

#endif

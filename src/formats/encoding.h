/* Text files, converted from UTF-16 if need be, without their byte-order mark, with plain spaces for no-break
 * ones, and with every line ending made "\n". */
#ifndef PART_FORMATS_ENCODING_H
#define PART_FORMATS_ENCODING_H

#include "base/error.h"

#include <stddef.h>

typedef bool text_visitor(void *context, const char *piece, size_t size, part_error *error);

/* Passes the text on in pieces, which need not end with a line. Each but the last holds a quarter of a
 * megabyte or more. `remedy`, unless NULL, ends the message about a file that is not text. */
bool text_file_stream(const char *path, size_t limit_bytes, const char *remedy, text_visitor *visit,
                      void *context, part_error *error);

/* The whole text, which the caller frees. */
char *text_file_read(const char *path, size_t limit_bytes, const char *remedy, part_error *error);

#endif

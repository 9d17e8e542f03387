#ifndef PART_FORMATS_ENCODING_H
#define PART_FORMATS_ENCODING_H

#include "base/error.h"

#include <stddef.h>

/* Reads a text file, converting from UTF-16 if need be, without its byte-order mark, with plain spaces for
 * no-break ones, and with every line ending made "\n". The caller frees it.
 * `remedy`, unless NULL, ends the message about a file that is not text. */
char *text_file_read(const char *path, size_t limit_bytes, const char *remedy, part_error *error);

#endif

/* Reads a trace back, as PART wrote it, as a crash left it or as a spreadsheet saved it. */
#ifndef PART_FORMATS_TRACE_READER_H
#define PART_FORMATS_TRACE_READER_H

#include "formats/trace.h"

enum { TRACE_NAME_BYTES = 128 };

/* The row's texts last only for the call. */
typedef bool trace_visitor(void *context, const trace_row *row, part_error *error);

/* Rows come in the order of time. A last line that was cut short is passed over, and sets `cut_off`. */
bool trace_read(const char *path, trace_visitor *visit, void *context, bool *cut_off, part_error *error);

#endif

/* Whatever says what a program's frames cost: a load, or the trace of a run. */
#ifndef PART_FORMATS_CAPTURE_H
#define PART_FORMATS_CAPTURE_H

#include "formats/load.h"

/* A trace has no single frames. Each row of its busiest GPU becomes one: the time that a whole frame would
 * have taken on that GPU at its highest clock. `is_trace` may be NULL. */
bool capture_read(const char *path, frame_load *load, bool *is_trace, part_error *error);

#endif

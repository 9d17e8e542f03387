/* CapFrameX's JSON. Its runs are joined, and each frame gets the sensors' readings of its time. */
#ifndef PART_CAPTURE_CAPFRAMEX_H
#define PART_CAPTURE_CAPFRAMEX_H

#include "capture/intake.h"

/* The text is followed by a NUL. Errors name the file. */
bool capframex_read(capture_intake *intake, const char *text, size_t size, part_error *error);

#endif

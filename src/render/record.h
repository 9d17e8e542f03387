/* The render record: what each frame cost, as a CSV file that PART reads as a load. */
#ifndef PART_RENDER_RECORD_H
#define PART_RENDER_RECORD_H

#include "render/renderer.h"

/* Replaces the file atomically. */
bool record_write(const char *path, const frame_cost *costs, int frame_count, part_error *error);

#endif

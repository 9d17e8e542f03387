/* Records of what rendering cost, as CSV: a row for each frame, which PART reads as a load, or for each tile.
 */
#ifndef PART_RENDER_RECORD_H
#define PART_RENDER_RECORD_H

#include "render/split.h"

#include <stdio.h>

typedef enum { RECORD_FRAMES, RECORD_TILES } record_kind;

/* Kept in memory until it is written. One that is all zeros records nothing. */
typedef struct {
    record_kind kind;
    int timed_by; /* the first worker that did a tile of the first frame */
    FILE *stream;
    char *text;
    size_t size;
} cost_record;

/* The record must stay where it is until record_free. */
bool record_begin(cost_record *record, record_kind kind, part_error *error);
void record_free(cost_record *record);

/* After split_end. Times are those of one device, whichever did the tile, so that they add up to a load. */
void record_add(cost_record *record, int frame_index, const frame_data *frame, const frame_split *split);

/* Replaces the file atomically. */
bool record_write(cost_record *record, const char *path, part_error *error);

#endif

/* What the readers of the formats share. */
#ifndef PART_CAPTURE_INTAKE_H
#define PART_CAPTURE_INTAKE_H

#include "base/hash_index.h"
#include "base/number.h"
#include "capture/capture.h"
#include "capture/stamp.h"

typedef struct {
    capture *read;
    hash_index streams;
    stamp_reader stamps;
} capture_intake;

static const capture_row EMPTY_ROW = {UNKNOWN, UNKNOWN, UNKNOWN, NAN, NAN, NAN, NAN, 0, false};

/* Finds or makes the stream, and notes it in the row. */
bool intake_find_stream(capture_intake *intake, const char *name, const char *id, const char *chain,
                        capture_row *row, part_error *error);
/* After the row has its stream. */
void intake_read_stamp(capture_intake *intake, const char *text, capture_row *row);
/* Refuses readings that no GPU gives. A frame without a time is counted as missing. */
bool intake_add(capture_intake *intake, const capture_row *row, part_error *error);

#endif

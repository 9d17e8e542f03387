/* Reads how much work a program has done from what it prints. It does no I/O and reads no clock. */
#ifndef PART_PROGRESS_PROGRESS_H
#define PART_PROGRESS_PROGRESS_H

#include "base/error.h"

#include <stddef.h>

enum { OUTPUT_STREAMS = 2 };

/* Bytes that the program wrote to one of its streams, cut anywhere. */
typedef struct {
    int stream; /* below OUTPUT_STREAMS */
    double time_s;
    const char *bytes;
    size_t size;
    bool after_loss; /* some bytes before these were dropped */
} output_chunk;

/* One is made each time that the work done grows, or the count starts again. */
typedef struct {
    double time_s;
    double work;           /* in all so far, across counters that restart */
    bool starts_anew;      /* the first, or after a restart: the span since the mark before gives no rate */
    bool waits_for_demand; /* a server with nothing queued, whose rate says little about the card */
} progress_mark;

typedef struct progress_reader progress_reader;

/* `pattern` is a preset (tqdm, ffmpeg, blender, vllm), or a PCRE2 pattern whose first group is a running
 * count. */
progress_reader *progress_open(const char *pattern, part_error *error);
bool progress_is_preset(const char *pattern);
void progress_close(progress_reader *reader);
void progress_feed(progress_reader *reader, const output_chunk *chunk);
/* Call it ten times a second or so, and with INFINITY at the end: takes a line that no more is being added
 * to. */
void progress_flush(progress_reader *reader, double now_s);
/* False when there are no more for now. Call it after each feed or flush. */
bool progress_next(progress_reader *reader, progress_mark *mark);

/* Of the work, such as "frames"; "units" for a pattern. */
const char *progress_unit(const progress_reader *reader);
/* False if no work has been seen; the error says why, and quotes the program's last line. */
bool progress_check_seen(const progress_reader *reader, part_error *error);

#endif

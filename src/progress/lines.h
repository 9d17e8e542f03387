/* Turns output into lines of plain text, in bounded memory. */
#ifndef PART_PROGRESS_LINES_H
#define PART_PROGRESS_LINES_H

#include "progress/progress.h"

enum { LINE_BYTES = 8192, QUOTE_BYTES = 128 };

typedef struct {
    char text[LINE_BYTES + 1]; /* no escapes or control characters but tabs; ends with NUL */
    size_t length;
    double time_s; /* when its last text arrived */
    int stream;
    long long number; /* from 1, counting newlines */
    bool open_start;  /* a later piece of a line that is too long */
    bool open_end;    /* more may follow */
} output_line;

/* A line is offered when it ends, and before that if it rests, until `take` returns true for it. */
typedef struct {
    bool (*take)(void *context, const output_line *line);
    void *context;
} line_taker;

typedef enum { ESCAPE_NONE, ESCAPE_BEGUN, ESCAPE_CHARACTER_SET, ESCAPE_SEQUENCE, ESCAPE_STRING } escape_state;

typedef struct {
    output_line line;
    escape_state escape;
    long long newlines;
    bool offered, taken, damaged;
} line_stream;

/* Starts as all zeros, but for `taker`. */
typedef struct {
    line_taker taker;
    line_stream streams[OUTPUT_STREAMS];
    char last[QUOTE_BYTES]; /* the start of the last line that was not blank */
} line_splitter;

void lines_feed(line_splitter *lines, const output_chunk *chunk);
/* Offers the lines that have rested; with INFINITY, ends them. */
void lines_flush(line_splitter *lines, double now_s);
/* The start of `text` as valid UTF-8 with no control characters, for a message. */
void lines_quote(const char *text, size_t length, char quote[QUOTE_BYTES]);
/* Appends the program's last line to the message, or that there was none. */
void lines_append_last(const line_splitter *lines, part_error *error);

#endif

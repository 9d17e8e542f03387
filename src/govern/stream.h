/* The pipes and pseudo-terminals that stand in for a program's standard output and error. */
#ifndef PART_GOVERN_STREAM_H
#define PART_GOVERN_STREAM_H

#include <stdbool.h>
#include <stddef.h>

/* The reader's end never blocks. */
typedef struct {
    int reader, program;
} stream_ends;

/* These set errno on failure. */
bool stream_open_pipe(stream_ends *ends);
/* With the size and settings of the terminal `model`; if that is -1, a wide one that changes no byte. */
bool stream_open_terminal(stream_ends *ends, int model);

/* The most that can be waiting at the reader's end. */
size_t stream_capacity(int reader);
/* Sets `fd` to -1, which it also accepts. */
void stream_close(int *fd);

#endif

/* The trace of a run: CSV, one row for each GPU about ten times a second. An empty cell is unknown. */
#ifndef PART_FORMATS_TRACE_H
#define PART_FORMATS_TRACE_H

#include "base/error.h"

#include <stdio.h>

enum { TRACE_VERSION = 1 };

typedef struct {
    double time_s;
    const char *gpu;
    double utilization, power_w, energy_j, core_mhz, temperature_c;
    double fps, latency_ms, frames, late_frames, share;
    double wanted_ceiling_mhz, wanted_cap_w, ceiling_mhz, cap_w, memory_ceiling_mhz;
    double work, slowdown;
    const char *activity; /* a plain word, or "" */
} trace_row;

typedef struct {
    FILE *file;
    const char *path;
    double flushed_s;
} trace_writer;

bool trace_open(trace_writer *trace, const char *path, part_error *error);
/* Takes the descriptor, and may wait for it. A negative one is reported with errno. */
bool trace_open_stream(trace_writer *trace, int fd, const char *name, part_error *error);
/* Reaches the file within a second. After a failure the trace is closed. */
bool trace_write(trace_writer *trace, const trace_row *row, part_error *error);
bool trace_close(trace_writer *trace, part_error *error);

#endif

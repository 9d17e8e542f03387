/* A load: what each frame of a program costs, from a table with a frame_ms column. */
#ifndef PART_FORMATS_LOAD_H
#define PART_FORMATS_LOAD_H

#include "base/error.h"

#include <limits.h>

enum { LOAD_MAX_FRAMES = 2000000 };

typedef struct {
    double *frame_ms;
    int count;
} frame_load;

/* The path of one of the recordings that come with PART. */
bool load_shipped_path(const char *name, char path[PATH_MAX], part_error *error);
void load_free(frame_load *load);
double load_total_ms(const frame_load *load);

/* Refuses a title "# PART `kind`, version N" whose N is above `newest`. */
bool load_check_version(const char *text, const char *kind, int newest, part_error *error);

/* For capture_read_load, which reads a load as it does any capture. */
bool load_check_title(void *context, const char *text, part_error *error);
bool load_check_frame(double frame_ms, part_error *error);
bool load_add_frame(frame_load *load, double frame_ms, part_error *error);

#endif

/* Keeps a render's checkpoint: reads it at the start, and rewrites it now and then, beside the rendering. */
#ifndef PART_APPS_RENDER_BOOKMARK_H
#define PART_APPS_RENDER_BOOKMARK_H

#include "painter.h"
#include "stage.h"

/* Starts as all zeros, stays where it is, and is freed even after a failure. */
typedef struct {
    checkpoint state;
    char path[PATH_MAX]; /* empty if none is kept */
    bool is_private;     /* the launcher's, for a restart */
    double every_s, due_s;
    bool told_failure;
    chore writing;
    packer packed;
} bookmark;

/* Leaves `state` as the checkpoint has it, or else at the start. */
bool bookmark_open(bookmark *mark, const render_stage *stage, part_error *error);
void bookmark_free(bookmark *mark);

/* After a frame is saved. A checkpoint that cannot be written costs a warning, and not the render. */
void bookmark_advance(bookmark *mark, frame_painter *painter);
/* Writes the last one, and waits for it. */
bool bookmark_close(bookmark *mark, part_error *error);

#endif

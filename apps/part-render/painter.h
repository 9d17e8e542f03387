/* What draws the frame loop's frames: this process's devices, or a cluster. */
#ifndef PART_APPS_RENDER_PAINTER_H
#define PART_APPS_RENDER_PAINTER_H

#include "summary.h"

#include "cluster/checkpoint.h"
#include "cluster/chore.h"
#include "render/team.h"

typedef struct frame_painter frame_painter;

/* A painter's own structure begins with this one. */
struct frame_painter {
    /* Optional. Returns when the next frame is due. */
    void (*await_turn)(frame_painter *painter);
    /* Counts a whole frame in the summary. */
    frame_outcome (*draw)(frame_painter *painter, const frame_data *frame, int index, render_image *canvas,
                          frame_observer observer, run_summary *summary, part_error *error);
    /* Optional. Does a slow job between frames. */
    bool (*aside)(frame_painter *painter, chore_job job, part_error *error);
    /* Optional. What it has learned, for a checkpoint. */
    void (*recall)(frame_painter *painter, const checkpoint *saved);
    bool (*remember)(frame_painter *painter, checkpoint *saved);
    double (*power_w)(frame_painter *painter);
    /* After the last frame, if there was one and all went well: writes and prints the results. */
    bool (*conclude)(frame_painter *painter, run_summary *summary, part_error *error);
};

#endif

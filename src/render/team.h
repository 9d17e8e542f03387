/* Runs several devices on one frame at once, each on threads of its own. */
#ifndef PART_RENDER_TEAM_H
#define PART_RENDER_TEAM_H

#include "render/split.h"

typedef struct render_team render_team;
typedef enum { FRAME_WHOLE, FRAME_GIVEN_UP, FRAME_FAILED } frame_outcome;

/* Called on the caller's own thread: ten times a second, and when the frame is done. Returning false gives
 * the frame up. */
typedef struct {
    bool (*report)(void *context, double fraction_done);
    void *context;
} frame_observer;

/* For frames of the size of `frame`. The devices and `warnings` outlive the team. */
render_team *team_create(render_device *const *devices, int device_count, const frame_data *frame,
                         const notifier *warnings, part_error *error);
void team_destroy(render_team *team);

/* `shares` is as for split_begin. A device that fails is reported to `warnings`, and the others redo its
 * tiles; the frame fails only when no device is left. */
frame_outcome team_draw(render_team *team, const frame_data *frame, const double *shares, render_image *image,
                        frame_observer observer, part_error *error);

/* The same in steps, for a caller that sends some of a frame's tiles on as they are finished. It starts a
 * part only while the team is not drawing; the frame and the image stay as they are until then. */
typedef struct {
    int tiles_done; /* so many of the split's `delivered`, with their pixels and rays, may be read */
    bool is_drawing, has_a_device;
} team_progress;

void team_start(render_team *team, const tile_batch *part, const double *shares);
/* The tiles that the devices have in hand are still finished. */
void team_give_up(render_team *team);
/* Returns early when the team has no more to do. */
void team_wait(render_team *team, double seconds);
/* Sets the error when it finds the last device failed. */
team_progress team_poll(render_team *team, part_error *error);

/* What each device and tile came to in the latest frame. Worker i is device i. */
const frame_split *team_split(const render_team *team);

#endif

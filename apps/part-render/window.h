/* The live view: an SDL2 window with fly-through controls. */
#ifndef PART_APPS_RENDER_WINDOW_H
#define PART_APPS_RENDER_WINDOW_H

#include "render/image.h"
#include "render/scene/scene.h"

typedef struct live_window live_window;

/* What the user has done so far. */
typedef struct {
    bool closed;
    bool flying; /* `pose` is the user's; else the caller's camera path has the camera */
    bool paused; /* the path's clock stands still */
    camera_pose pose;
} window_input;

/* The scene is finished, and outlives the window. */
live_window *window_open(const char *title, const render_scene *scene, int width_px, int height_px,
                         part_error *error);
void window_close(live_window *window);

/* Handles what has happened since the last call. Flying begins from `on_path`. */
window_input window_poll(live_window *window, const camera_pose *on_path);
/* Keeps the window answering while a long frame renders; steering waits for window_poll. False once closed.
 */
bool window_stay_alive(live_window *window);

/* Shows a frame under the live frame rate and `power_w`, which may be UNKNOWN. While the frames come from the
 * same pose, it shows their mean, and leaves that mean in `image`. */
bool window_show(live_window *window, render_image *image, const camera_pose *pose, double power_w,
                 part_error *error);

#endif

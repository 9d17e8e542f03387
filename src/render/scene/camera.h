/* Cameras, and the ways in which they move. */
#ifndef PART_RENDER_SCENE_CAMERA_H
#define PART_RENDER_SCENE_CAMERA_H

#include "render/shading/geometry.h"

/* Which side of the image a camera's view angle spans. */
typedef enum { SPAN_HEIGHT, SPAN_WIDTH, SPAN_LONGER, SPAN_SHORTER } camera_span;

typedef struct {
    vec3 eye, target;
    vec3 up; /* need not be at right angles to the view */
    camera_span span;
    float view_deg;
    float orthographic_size; /* if above 0, rays are parallel and the span is this long */
    float
        window[4]; /* left, right, bottom, top, where the span runs from -1 to 1; all 0 for the centred one */
    float lens_radius;
    float focus_distance;              /* 0: the target's */
    bool autofocus;                    /* scene_finish sets the focus to the first hit of the central ray */
    bool targets_subject;              /* the target is what is looked at, not just any point on the way */
    float near_distance, far_distance; /* a far distance of 0 is no limit */
} camera_pose;

/* One smooth move, with y up. The eye and its target each follow a quadratic Bezier curve. */
typedef struct {
    float duration_s;
    float vertical_view_deg;
    vec3 eye[3], target[3];
    float lens_radius; /* focused on the target */
} camera_shot;

/* A hard cut follows each shot, and the first comes again after the last. */
typedef struct {
    const camera_shot *shots;
    int shot_count;
} camera_path;

/* `time_s` is not negative. */
camera_pose camera_on_path(const camera_path *path, double time_s);
double camera_path_duration_s(const camera_path *path);

/* Turned about the axis through `pivot`, counter-clockwise as seen from above. */
camera_pose camera_turned(camera_pose pose, vec3 pivot, vec3 axis, float angle_rad);

/* Whether it has a direction to look in, and finite numbers. */
bool camera_is_valid(const camera_pose *pose);

/* Fills in the camera's part of a frame whose size is set. */
void camera_aim(const camera_pose *pose, frame_data *frame);

#endif

/* A pinhole camera, and the looping path of shots that moves it. */
#ifndef PART_RENDER_CAMERA_H
#define PART_RENDER_CAMERA_H

#include "render/vector.h"

/* One smooth move. The eye and its target each follow a quadratic Bezier curve. */
typedef struct {
    float duration_s;
    float vertical_view_deg;
    vec3 eye[3], target[3];
} camera_shot;

/* A hard cut follows each shot, and the first comes again after the last. */
typedef struct {
    const camera_shot *shots;
    int shot_count;
} camera_path;

typedef struct {
    vec3 eye;
    vec3 top_left, pixel_right, pixel_down; /* the image plane, relative to the eye */
} camera_view;

/* `time_s` is not negative. */
camera_view camera_at(const camera_path *path, double time_s, int width_px, int height_px);

ray camera_ray(const camera_view *view, float x_px, float y_px);

#endif

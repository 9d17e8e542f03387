#include "render/camera.h"

static vec3 curve_at(const vec3 points[3], float progress) {
    return vec_mix(vec_mix(points[0], points[1], progress), vec_mix(points[1], points[2], progress),
                   progress);
}

static const camera_shot *find_shot(const camera_path *path, double time_s, float *progress) {
    double loop_s = 0;
    for (int i = 0; i < path->shot_count; i++) loop_s += path->shots[i].duration_s;
    time_s = fmod(time_s, loop_s);
    const camera_shot *shot = path->shots, *last = &path->shots[path->shot_count - 1];
    for (; shot < last && time_s >= shot->duration_s; shot++) time_s -= shot->duration_s;
    *progress = ease((float)(time_s / shot->duration_s));
    return shot;
}

camera_view camera_at(const camera_path *path, double time_s, int width_px, int height_px) {
    float progress;
    const camera_shot *shot = find_shot(path, time_s, &progress);
    vec3 eye = curve_at(shot->eye, progress);
    vec3 forward = vec_unit(vec_sub(curve_at(shot->target, progress), eye));
    vec3 right = vec_unit(vec_cross(forward, (vec3){0, 1, 0}));
    float pixel_size = 2 * tanf(shot->vertical_view_deg * PI_F / 360) / (float)height_px;
    camera_view view = {.eye = eye,
                        .pixel_right = vec_scale(right, pixel_size),
                        .pixel_down = vec_scale(vec_cross(forward, right), pixel_size)};
    vec3 left = vec_add_scaled(forward, view.pixel_right, -0.5F * (float)width_px);
    view.top_left = vec_add_scaled(left, view.pixel_down, -0.5F * (float)height_px);
    return view;
}

ray camera_ray(const camera_view *view, float x_px, float y_px) {
    vec3 top = vec_add_scaled(view->top_left, view->pixel_right, x_px);
    return (ray){view->eye, vec_unit(vec_add_scaled(top, view->pixel_down, y_px))};
}

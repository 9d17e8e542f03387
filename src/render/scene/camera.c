#include "render/scene/camera.h"

#include "render/scene/affine.h"

static vec3 curve_at(const vec3 points[3], float progress) {
    return vec_mix(vec_mix(points[0], points[1], progress), vec_mix(points[1], points[2], progress),
                   progress);
}

double camera_path_duration_s(const camera_path *path) {
    double loop_s = 0;
    for (int i = 0; i < path->shot_count; i++) loop_s += path->shots[i].duration_s;
    return loop_s;
}

camera_pose camera_on_path(const camera_path *path, double time_s) {
    time_s = fmod(time_s, camera_path_duration_s(path));
    const camera_shot *shot = path->shots, *last = &path->shots[path->shot_count - 1];
    for (; shot < last && time_s >= shot->duration_s; shot++) time_s -= shot->duration_s;
    float progress = ease((float)(time_s / shot->duration_s));
    return (camera_pose){.eye = curve_at(shot->eye, progress),
                         .target = curve_at(shot->target, progress),
                         .up = {0, 1, 0},
                         .span = SPAN_HEIGHT,
                         .view_deg = shot->vertical_view_deg,
                         .lens_radius = shot->lens_radius,
                         .targets_subject = true};
}

static vec3 turned(vec3 way, vec3 unit_axis, float angle_rad) {
    vec3 along = unit_axis * dot(way, unit_axis);
    return along + (way - along) * cosf(angle_rad) + cross(unit_axis, way) * sinf(angle_rad);
}

camera_pose camera_turned(camera_pose pose, vec3 pivot, vec3 axis, float angle_rad) {
    axis = normalize(axis);
    pose.eye = pivot + turned(pose.eye - pivot, axis, angle_rad);
    pose.target = pivot + turned(pose.target - pivot, axis, angle_rad);
    pose.up = turned(pose.up, axis, angle_rad);
    return pose;
}

bool camera_is_valid(const camera_pose *pose) {
    const float *window = pose->window;
    float ahead = length(pose->target - pose->eye);
    bool has_view = pose->orthographic_size > 0 || (pose->view_deg > 0 && pose->view_deg < 180);
    bool has_depth =
        pose->near_distance >= 0 && (pose->far_distance == 0 || pose->far_distance > pose->near_distance);
    float sizes = fabsf(window[0]) + fabsf(window[1]) + fabsf(window[2]) + fabsf(window[3]) +
                  fabsf(pose->orthographic_size) + pose->lens_radius + pose->focus_distance +
                  pose->near_distance + length(pose->eye) + length(pose->up);
    return has_view && has_depth && ahead > 0 && pose->lens_radius >= 0 && pose->focus_distance >= 0 &&
           sizes + ahead < 1e12F;
}

static float span_px(camera_span span, float width_px, float height_px) {
    if (span == SPAN_LONGER) return larger(width_px, height_px);
    if (span == SPAN_SHORTER) return smaller(width_px, height_px);
    return span == SPAN_WIDTH ? width_px : height_px;
}

void camera_aim(const camera_pose *pose, frame_data *frame) {
    vec3 forward = normalize(pose->target - pose->eye), right = cross(forward, pose->up);
    /* Looking straight along its own up, a camera may be turned any way. */
    right = length(right) > 1e-6F * length(pose->up) ? normalize(right) : basis_around(-forward).x;
    vec3 up = cross(right, forward);

    float width_px = (float)frame->width_px, height_px = (float)frame->height_px;
    float span = span_px(pose->span, width_px, height_px);
    const float centred[] = {-width_px / span, width_px / span, -height_px / span, height_px / span};
    const float *window = pose->window[0] != pose->window[1] ? pose->window : centred;
    frame->is_orthographic = pose->orthographic_size > 0;
    float half = frame->is_orthographic ? pose->orthographic_size / 2 : tanf(pose->view_deg * PI_F / 360);

    frame->eye = pose->eye;
    frame->forward = forward;
    frame->top_left =
        (right * window[0] + up * window[3]) * half + (frame->is_orthographic ? all3(0) : forward);
    frame->pixel_right = right * (half * (window[1] - window[0]) / width_px);
    frame->pixel_down = up * (half * (window[2] - window[3]) / height_px);
    frame->lens_right = right * pose->lens_radius;
    frame->lens_up = up * pose->lens_radius;
    frame->focus_distance = pose->lens_radius == 0     ? 0
                            : pose->focus_distance > 0 ? pose->focus_distance
                                                       : length(pose->target - pose->eye);
    frame->near_distance = pose->near_distance;
    frame->far_distance = pose->far_distance > 0 ? smaller(pose->far_distance, FAR_AWAY) : FAR_AWAY;
}

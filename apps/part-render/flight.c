#include "flight.h"

static const float SECONDS_TO_REACH = 4, NEAREST_REACH_OF_SCENE = 1e-3F;
static const float RAD_PER_DEG = PI_F / 180, STEEPEST_RAD = 89 * PI_F / 180;
static const float DRAG_ACROSS_VIEW_PX = 400, ORTHOGRAPHIC_VIEW_DEG = 45;

static vec3 forward_of(const camera_pose *pose) { return normalize(pose->target - pose->eye); }

/* A view along its own up has no right of its own, so any will do. */
static vec3 right_of(const camera_pose *pose) {
    vec3 forward = forward_of(pose), right = cross(forward, pose->up);
    return length(right) > 1e-6F ? normalize(right) : basis_around(forward).x;
}

bool flight_is_steered(const flight_steering *steering) {
    return length(steering->travel_s) > 0 || steering->drag_right_px != 0 || steering->drag_down_px != 0;
}

/* The scene's size alone is a poor guide: a small model often stands on a vast floor. */
camera_flight flight_begin(const render_scene *scene, const camera_pose *from) {
    float size = 2 * bounds_radius(scene->box);
    vec3 forward = forward_of(from), first_seen = from->eye + forward * from->near_distance;
    float reach = from->near_distance + scene_distance_along(scene, first_seen, forward);
    if (!isfinite(reach)) reach = larger(length(bounds_centre(scene->box) - from->eye), size / 4);
    reach = larger(reach, NEAREST_REACH_OF_SCENE * size);
    return (camera_flight){*from, normalize(scene->up), reach / SECONDS_TO_REACH};
}

/* Stops short of straight up and down, beyond which the picture would be upside down. */
static camera_pose tilted(camera_pose pose, vec3 up, float raise_rad) {
    float now_rad = asinf(smaller(larger(dot(forward_of(&pose), up), -1), 1));
    float limit_rad = larger(STEEPEST_RAD, fabsf(now_rad));
    float wanted_rad = smaller(larger(now_rad + raise_rad, -limit_rad), limit_rad);
    return camera_turned(pose, pose.eye, right_of(&pose), wanted_rad - now_rad);
}

void flight_steer(camera_flight *flight, const flight_steering *steering) {
    camera_pose pose = flight->pose;
    float view_deg = pose.orthographic_size > 0 ? ORTHOGRAPHIC_VIEW_DEG : pose.view_deg;
    float rad_per_px = view_deg * RAD_PER_DEG / DRAG_ACROSS_VIEW_PX;
    if (steering->drag_right_px != 0)
        pose = camera_turned(pose, pose.eye, flight->up, -steering->drag_right_px * rad_per_px);
    if (steering->drag_down_px != 0) pose = tilted(pose, flight->up, -steering->drag_down_px * rad_per_px);
    vec3 travel = steering->travel_s * flight->normal_speed;
    vec3 shift = right_of(&pose) * travel[X] + flight->up * travel[Y] + forward_of(&pose) * travel[Z];
    pose.eye += shift;
    pose.target += shift;
    if (camera_is_valid(&pose)) flight->pose = pose;
}

#include "render/scene/orbit.h"

enum { STEPS = 36 };
static const float STEP_RAD = 2 * PI_F / STEPS;
/* A subject is taken to fill half of the view, and to be as deep as it is tall. */
static const float SUBJECT_OF_VIEW = 0.5F, MAX_DEPTH_PER_DISTANCE = 0.3F;
/* A view is blocked by anything nearer than this part of the subject's distance. A room that is lit from
 * within is black from outside, so there its walls block the view too. */
static const float CLEARANCE = 0.25F, LIT_WITHIN_CLEARANCE = 0.8F;

float orbit_subject_distance(const render_scene *scene, const camera_pose *pose) {
    if (pose->targets_subject) return length(pose->target - pose->eye);
    float distance = scene_distance_ahead(scene, pose);
    return isfinite(distance) ? distance : length(bounds_centre(scene->box) - pose->eye);
}

camera_orbit orbit_around(const render_scene *scene, vec3 pivot) {
    return (camera_orbit){.pivot = pivot, .axis = scene->up};
}

/* How many steps the camera can go one way without passing through a surface or being blocked by one. */
static int free_steps(const render_scene *scene, const camera_orbit *orbit, camera_pose pose, float step_rad,
                      float clearance) {
    for (int steps = 0; steps < STEPS; steps++) {
        camera_pose next = camera_turned(pose, orbit->pivot, orbit->axis, step_rad);
        float span = length(next.eye - pose.eye);
        if (!(span > 0)) break;
        if (scene_distance_along(scene, pose.eye, (next.eye - pose.eye) / span) < span ||
            scene_distance_ahead(scene, &next) < clearance)
            return steps;
        pose = next;
    }
    return STEPS;
}

camera_orbit orbit_plan(const render_scene *scene, const camera_pose *pose) {
    float distance = orbit_subject_distance(scene, pose);
    float depth = pose->targets_subject
                      ? 0
                      : smaller(SUBJECT_OF_VIEW * tanf(pose->view_deg * PI_F / 360), MAX_DEPTH_PER_DISTANCE);
    camera_orbit orbit =
        orbit_around(scene, pose->eye + normalize(pose->target - pose->eye) * (distance * (1 + depth)));
    bounds subject = scene->subject;
    bool is_outside = largest(vec_max(subject.low - pose->eye, pose->eye - subject.high)) > 0;
    vec3 to_centre = bounds_centre(subject) - pose->eye;
    bool faces_centre =
        dot(normalize(to_centre), normalize(pose->target - pose->eye)) > cosf(pose->view_deg * PI_F / 360);
    if (is_outside && faces_centre && !pose->targets_subject) orbit.pivot = bounds_centre(subject);
    bool is_lit_within = largest(scene->sky_gain) == 0 && scene->suns.count + scene->lamps.count == 0;
    float clearance = (is_outside && is_lit_within ? LIT_WITHIN_CLEARANCE : CLEARANCE) *
                      smaller(distance, scene_distance_ahead(scene, pose));
    int forwards = free_steps(scene, &orbit, *pose, STEP_RAD, clearance);
    if (forwards == STEPS) return orbit;
    /* In a tight spot it still moves a little. */
    orbit.high_rad = STEP_RAD * larger((float)forwards, 0.1F);
    orbit.low_rad = -STEP_RAD * larger((float)free_steps(scene, &orbit, *pose, -STEP_RAD, clearance), 0.1F);
    return orbit;
}

camera_pose orbit_pose(const camera_orbit *orbit, camera_pose start, double turns) {
    float angle_rad = (float)(2 * M_PI * fmod(turns, 1));
    if (orbit->high_rad > 0) {
        float middle_rad = (orbit->low_rad + orbit->high_rad) / 2, reach_rad = orbit->high_rad - middle_rad;
        angle_rad = middle_rad + reach_rad * sinf(angle_rad - asinf(middle_rad / reach_rad));
    }
    return camera_turned(start, orbit->pivot, orbit->axis, angle_rad);
}

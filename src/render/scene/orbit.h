/* A camera move for any finished scene: round its subject, or to and fro where walls are in the way. */
#ifndef PART_RENDER_SCENE_ORBIT_H
#define PART_RENDER_SCENE_ORBIT_H

#include "render/scene/scene.h"

typedef struct {
    vec3 pivot, axis;
    float low_rad, high_rad; /* of a swing, either side of 0; both 0 for a full circle */
} camera_orbit;

/* How far ahead the subject is: the target if that is known to be it, else the first surface. */
float orbit_subject_distance(const render_scene *scene, const camera_pose *pose);

/* A full circle, whatever is in the way. */
camera_orbit orbit_around(const render_scene *scene, vec3 pivot);
camera_orbit orbit_plan(const render_scene *scene, const camera_pose *pose);

/* It is back at `start` after each whole turn. */
camera_pose orbit_pose(const camera_orbit *orbit, camera_pose start, double turns);

#endif

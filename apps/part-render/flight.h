/* A camera that the user steers. It knows nothing of keys or windows. */
#ifndef PART_APPS_RENDER_FLIGHT_H
#define PART_APPS_RENDER_FLIGHT_H

#include "render/scene/scene.h"

/* What the user did during one frame. */
typedef struct {
    vec3 travel_s; /* how long the camera moved rightwards, upwards and forwards, at its normal speed */
    float drag_right_px, drag_down_px;
} flight_steering;

typedef struct {
    camera_pose pose;
    vec3 up;
    float normal_speed; /* in the scene's units a second */
} camera_flight;

bool flight_is_steered(const flight_steering *steering);
/* Chooses a speed that suits what is in view. As slow as scene_distance_along. */
camera_flight flight_begin(const render_scene *scene, const camera_pose *from);
void flight_steer(camera_flight *flight, const flight_steering *steering);

#endif

/* Turns SDL's events into what the user wants. */
#ifndef PART_APPS_RENDER_WINDOW_CONTROLS_H
#define PART_APPS_RENDER_WINDOW_CONTROLS_H

#include "flight.h"

enum { MOVE_KEY_COUNT = 12 };

/* Starts as all zeros. */
typedef struct {
    bool closed, paused, shows_help;
    int wheel_steps;

    /* Gathered until the reader clears them. */
    bool back_to_path;
    flight_steering steering; /* since the return to the path, if there was one */

    bool held[MOVE_KEY_COUNT], hurrying;
    uint32_t counted_ms; /* held keys have been counted up to this time */
    uint32_t pressed_ms[MOVE_KEY_COUNT];
} window_controls;

extern const char CONTROLS_HELP[];

/* Takes every waiting event. */
void controls_read(window_controls *controls);
/* What the wheel has multiplied the speed by. */
float controls_speed_factor(const window_controls *controls);

#endif

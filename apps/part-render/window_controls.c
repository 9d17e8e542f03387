#include "window_controls.h"

#include "base/number.h"

#include <SDL.h>

static const float HURRY_FACTOR = 4, WHEEL_FACTOR = 1.25F;
/* Events are timed when they are fetched, so a quick tap can seem to take no time at all. */
enum { SHORTEST_TAP_MS = 20, MAX_WHEEL_STEPS = 30 };

/* By their place on the keyboard, whatever its layout prints on them. */
static const struct {
    SDL_Scancode key;
    int axis;
    float sign;
} MOVE_KEYS[MOVE_KEY_COUNT] = {
    {SDL_SCANCODE_W, Z, 1},      {SDL_SCANCODE_UP, Z, 1},    {SDL_SCANCODE_S, Z, -1},
    {SDL_SCANCODE_DOWN, Z, -1},  {SDL_SCANCODE_D, X, 1},     {SDL_SCANCODE_RIGHT, X, 1},
    {SDL_SCANCODE_A, X, -1},     {SDL_SCANCODE_LEFT, X, -1}, {SDL_SCANCODE_E, Y, 1},
    {SDL_SCANCODE_PAGEUP, Y, 1}, {SDL_SCANCODE_C, Y, -1},    {SDL_SCANCODE_PAGEDOWN, Y, -1},
};

const char CONTROLS_HELP[] = "W A S D, arrows\tmove\n"
                             "E C, Page Up/Down\trise, sink\n"
                             "Shift\tmove faster\n"
                             "Drag\tlook around\n"
                             "Wheel\tset the speed\n"
                             "R\treturn to the path\n"
                             "Space\tpause the path\n"
                             "H\thide this help\n"
                             "Esc, Q\tquit";

float controls_speed_factor(const window_controls *controls) {
    return powf(WHEEL_FACTOR, (float)controls->wheel_steps);
}

static void travel(window_controls *controls, int key, int32_t span_ms) {
    float factor = controls_speed_factor(controls) * (controls->hurrying ? HURRY_FACTOR : 1);
    controls->steering.travel_s[MOVE_KEYS[key].axis] += MOVE_KEYS[key].sign * factor * (float)span_ms / 1000;
}

/* Motion follows the time for which keys were held, however many frames that was. */
static void count_held_keys(window_controls *controls, uint32_t until_ms) {
    int32_t span_ms = (int32_t)(until_ms - controls->counted_ms);
    if (span_ms <= 0) return;
    for (int key = 0; key < MOVE_KEY_COUNT; key++)
        if (controls->held[key]) travel(controls, key, span_ms);
    controls->counted_ms = until_ms;
}

static bool handle_move_key(window_controls *controls, const SDL_KeyboardEvent *event) {
    for (int key = 0; key < MOVE_KEY_COUNT; key++) {
        if (MOVE_KEYS[key].key != event->keysym.scancode) continue;
        bool pressed = event->state == SDL_PRESSED;
        uint32_t held_ms = event->timestamp - controls->pressed_ms[key];
        if (pressed) controls->pressed_ms[key] = event->timestamp;
        if (!pressed && controls->held[key] && held_ms < SHORTEST_TAP_MS)
            travel(controls, key, (int32_t)(SHORTEST_TAP_MS - held_ms));
        controls->held[key] = pressed;
        return true;
    }
    return false;
}

static void handle_key(window_controls *controls, const SDL_KeyboardEvent *event) {
    if (event->repeat) return;
    controls->hurrying = event->keysym.mod & KMOD_SHIFT;
    if (handle_move_key(controls, event) || event->state != SDL_PRESSED) return;
    switch (event->keysym.sym) {
    case SDLK_ESCAPE:
    case SDLK_q: controls->closed = true; break;
    case SDLK_SPACE: controls->paused = !controls->paused; break;
    case SDLK_h: controls->shows_help = !controls->shows_help; break;
    case SDLK_r:
        controls->back_to_path = true;
        controls->steering = (flight_steering){0};
        break;
    default: break;
    }
}

static void handle_event(window_controls *controls, const SDL_Event *event) {
    switch (event->type) {
    case SDL_QUIT: controls->closed = true; break;
    case SDL_KEYDOWN:
    case SDL_KEYUP: handle_key(controls, &event->key); break;
    case SDL_MOUSEMOTION:
        if (!event->motion.state) break;
        controls->steering.drag_right_px += (float)event->motion.xrel;
        controls->steering.drag_down_px += (float)event->motion.yrel;
        break;
    case SDL_MOUSEWHEEL:
        controls->wheel_steps =
            clamp_int(controls->wheel_steps + event->wheel.y, -MAX_WHEEL_STEPS, MAX_WHEEL_STEPS);
        break;
    default: break;
    }
}

void controls_read(window_controls *controls) {

    SDL_Event event;
    while (SDL_PollEvent(&event)) {
        count_held_keys(controls, event.common.timestamp);
        handle_event(controls, &event);
    }
    count_held_keys(controls, SDL_GetTicks());
}

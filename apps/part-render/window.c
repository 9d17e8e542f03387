#include "window.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "overlay.h"
#include "window_controls.h"

#include <stdlib.h>
#include <string.h>

/* Figures that change faster than this cannot be read. */
static const double FIGURES_PERIOD_S = 0.5;
enum { LEAST_FIRST_WIDTH_PX = 640, LEAST_FIRST_HEIGHT_PX = 360, STATUS_BYTES = 160 };

struct live_window {
    const render_scene *scene;
    char name[128];
    SDL_Window *frame;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    uint8_t *rgb;

    window_controls controls;
    bool flying;
    camera_flight flight;

    bool has_shown;
    camera_pose shown_pose;
    render_image mean;
    long mean_frames;

    double counted_from_s, fps, power_w;
    int counted_frames;
};

static bool fail_sdl(part_error *error) {
    return FAIL(error, ERROR_SYSTEM, "cannot use a window: %s", SDL_GetError());
}

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

/* Left to itself, SDL falls back to a driver that shows nothing, and the program would run unseen for ever.
 * Wayland's library prints a complaint of its own when it has nowhere to look. */
static bool start_video(part_error *error) {
    bool driver_is_chosen = is_set("SDL_VIDEODRIVER");
    const char *drivers =
        is_set("XDG_RUNTIME_DIR") || is_set("WAYLAND_DISPLAY") ? "x11,wayland,kmsdrm" : "x11,kmsdrm";
    if (!driver_is_chosen) SDL_SetHintWithPriority(SDL_HINT_VIDEODRIVER, drivers, SDL_HINT_OVERRIDE);
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_RENDER_VSYNC, "0");
    SDL_SetHint(SDL_HINT_RENDER_SCALE_QUALITY, "linear");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    if (SDL_Init(SDL_INIT_VIDEO) == 0) return true;
    if (driver_is_chosen)
        return FAIL(error, ERROR_INVALID, "cannot open a window with SDL_VIDEODRIVER: %s", SDL_GetError());
    return FAIL(error, ERROR_MISSING,
                "cannot open a window: there is no display; check DISPLAY or WAYLAND_DISPLAY, or leave out "
                "--window");
}

/* The largest rectangle of the image's shape in the middle of an area. */
static SDL_Rect fitted(const render_image *image, int width_px, int height_px) {
    double scale = fmin((double)width_px / image->width_px, (double)height_px / image->height_px);
    int shown_width_px = (int)ceil(image->width_px * scale - 0.01),
        shown_height_px = (int)ceil(image->height_px * scale - 0.01);
    return (SDL_Rect){(width_px - shown_width_px) / 2, (height_px - shown_height_px) / 2, shown_width_px,
                      shown_height_px};
}

/* The image's own size, unless that leaves no room for the help or does not fit on the screen. */
static SDL_Rect first_size(const render_image *image) {
    int width_px = SDL_max(image->width_px, LEAST_FIRST_WIDTH_PX),
        height_px = SDL_max(image->height_px, LEAST_FIRST_HEIGHT_PX);
    SDL_Rect screen;
    if (SDL_GetDisplayUsableBounds(0, &screen) != 0) return fitted(image, width_px, height_px);
    return fitted(image, SDL_min(width_px, screen.w), SDL_min(height_px, screen.h));
}

static bool create_parts(live_window *window, int width_px, int height_px, part_error *error) {
    if (!image_create(&window->mean, width_px, height_px, error)) return false;
    SDL_Rect size = first_size(&window->mean);
    window->frame = SDL_CreateWindow(window->name, SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED, size.w,
                                     size.h, SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    if (window->frame) window->renderer = SDL_CreateRenderer(window->frame, -1, 0);
    if (window->renderer)
        window->texture = SDL_CreateTexture(window->renderer, SDL_PIXELFORMAT_RGB24,
                                            SDL_TEXTUREACCESS_STREAMING, width_px, height_px);
    if (!window->texture) return fail_sdl(error);
    SDL_StopTextInput(); /* or an input method would take the letter keys */
    window->rgb = calloc((size_t)width_px * (size_t)height_px, 3);
    return window->rgb || FAIL_MEMORY(error);
}

live_window *window_open(const char *title, const render_scene *scene, int width_px, int height_px,
                         part_error *error) {
    live_window *window = calloc(1, sizeof *window);
    if (!window) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    window->scene = scene;
    window->fps = window->power_w = UNKNOWN;
    TEXT_COPY(window->name, basename(title)); /* a long path would push the figures out of sight */
    if (start_video(error) && create_parts(window, width_px, height_px, error)) return window;
    window_close(window);
    return NULL;
}

void window_close(live_window *window) {
    if (!window) return;
    if (window->renderer) SDL_DestroyRenderer(window->renderer); /* and its texture */
    if (window->frame) SDL_DestroyWindow(window->frame);
    SDL_Quit();
    image_free(&window->mean);
    free(window->rgb);
    free(window);
}

window_input window_poll(live_window *window, const camera_pose *on_path) {
    window_controls *controls = &window->controls;
    controls_read(controls);
    if (controls->back_to_path) window->flying = false;
    if (flight_is_steered(&controls->steering)) {
        if (!window->flying) window->flight = flight_begin(window->scene, on_path);
        window->flying = true;
        flight_steer(&window->flight, &controls->steering);
    }
    controls->back_to_path = false;
    controls->steering = (flight_steering){0};
    return (window_input){.closed = controls->closed,
                          .flying = window->flying,
                          .paused = controls->paused,
                          .pose = window->flying ? window->flight.pose : *on_path};
}

bool window_stay_alive(live_window *window) {
    controls_read(&window->controls);
    return !window->controls.closed;
}

static bool is_same_point(vec3 a, vec3 b) { return a[X] == b[X] && a[Y] == b[Y] && a[Z] == b[Z]; }

static bool is_same_pose(const camera_pose *a, const camera_pose *b) {
    return is_same_point(a->eye, b->eye) && is_same_point(a->target, b->target) &&
           is_same_point(a->up, b->up) && a->view_deg == b->view_deg && a->lens_radius == b->lens_radius;
}

/* A frame from a new pose is not kept, which spares a moving camera the cost of copying each one. */
static void average_frames(live_window *window, render_image *image, const camera_pose *pose) {
    bool moved = window->has_shown && !is_same_pose(pose, &window->shown_pose);
    window->shown_pose = *pose;
    window->mean_frames = moved ? 0 : window->mean_frames + 1;
    if (moved) return;
    size_t count = (size_t)image->width_px * (size_t)image->height_px;
    vec3 *mean = window->mean.pixels;
    if (window->mean_frames == 1) {
        memcpy(mean, image->pixels, count * sizeof *mean);
        return;
    }
    float weight = 1 / (float)window->mean_frames;
    for (size_t i = 0; i < count; i++)
        image->pixels[i] = mean[i] = vec_mix(mean[i], image->pixels[i], weight);
}

static void update_figures(live_window *window, double power_w) {
    double now_s = clock_now_s(), span_s = now_s - window->counted_from_s;
    window->counted_frames++;
    if (is_known(window->fps) && span_s < FIGURES_PERIOD_S) return;
    if (window->has_shown && span_s > 0) window->fps = window->counted_frames / span_s;
    window->power_w = power_w;
    window->counted_from_s = now_s;
    window->counted_frames = 0;
}

static void describe_state(const live_window *window, char status[STATUS_BYTES]) {
    char fps[32] = "fps unknown", power[32] = "power unknown", averaged[48] = "", camera[32] = "";
    if (is_known(window->fps)) TEXT_FORMAT(fps, "%.*f fps", window->fps < 1 ? 2 : 1, window->fps);
    if (is_known(window->power_w))
        TEXT_FORMAT(power, "%.*f W", window->power_w < 10 ? 1 : 0, window->power_w);
    if (window->mean_frames > 1) TEXT_FORMAT(averaged, " | %ld frames averaged", window->mean_frames);
    if (window->flying)
        TEXT_FORMAT(camera, " | flying at %.3gx", controls_speed_factor(&window->controls));
    else if (window->controls.paused)
        TEXT_COPY(camera, " | paused");
    text_format(status, STATUS_BYTES, "%s | %s%s%s", fps, power, camera, averaged);
}

static bool draw(live_window *window, const render_image *image, const char *status) {
    SDL_Renderer *renderer = window->renderer;
    int width_px, height_px;
    tone_apply(&window->scene->tone, image->pixels, (size_t)image->width_px * (size_t)image->height_px,
               window->rgb);
    if (SDL_UpdateTexture(window->texture, NULL, window->rgb, 3 * image->width_px) != 0 ||
        SDL_GetRendererOutputSize(renderer, &width_px, &height_px) != 0)
        return false;
    SDL_Rect place = fitted(image, width_px, height_px);
    SDL_SetRenderDrawColor(renderer, 0, 0, 0, SDL_ALPHA_OPAQUE);
    if (SDL_RenderClear(renderer) != 0 || SDL_RenderCopy(renderer, window->texture, NULL, &place) != 0)
        return false;
    int bottom_dots = overlay_draw(renderer, 0, status);
    overlay_draw(renderer, bottom_dots, window->controls.shows_help ? CONTROLS_HELP : "H for help");
    SDL_RenderPresent(renderer);
    return true;
}

bool window_show(live_window *window, render_image *image, const camera_pose *pose, double power_w,
                 part_error *error) {
    char status[STATUS_BYTES];
    average_frames(window, image, pose);
    update_figures(window, power_w);
    window->has_shown = true;
    describe_state(window, status);
    if (!draw(window, image, status)) return fail_sdl(error);
    if (window->counted_frames == 0) {
        char title[sizeof window->name + STATUS_BYTES];
        TEXT_FORMAT(title, "%s | %s", window->name, status);
        SDL_SetWindowTitle(window->frame, title);
    }
    return true;
}

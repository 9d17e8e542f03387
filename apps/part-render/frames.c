#include "frames.h"

#include "bookmark.h"
#include "interrupt.h"
#include "voice.h"
#include "window.h"

#include "base/clock.h"

typedef struct {
    render_stage *stage;
    frame_painter *painter;
    render_image image, canvas; /* the last whole frame, and the one being drawn */
    bookmark mark;
    bool has_unsaved_frame;
    live_window *window;
    window_input input;
    progress_meter *progress;
    run_summary summary;
    double window_time_s, window_polled_s; /* a window's scene time follows the wall */
} render_run;

static bool report_progress(void *context, double fraction_done) {
    render_run *run = context;
    progress_report(run->progress, fraction_done);
    return !interrupt_is_pending() && (!run->window || fraction_done >= 1 || window_stay_alive(run->window));
}

/* False once the window has been closed. */
static bool next_camera(render_run *run, int frame_index, camera_pose *pose) {
    const render_settings *settings = run->stage->settings;
    double time_s = run->window ? run->window_time_s : settings->accumulate ? 0 : frame_index / settings->fps;
    *pose = stage_camera(run->stage, settings->start_s + time_s);
    if (!run->window) return true;
    window_input input = run->input = window_poll(run->window, pose);
    double now_s = clock_now_s();
    if (run->summary.frame_count > 0 && !input.paused && !input.flying)
        run->window_time_s += now_s - run->window_polled_s;
    run->window_polled_s = now_s;
    if (input.flying) *pose = input.pose;
    return !input.closed;
}

static bool aside(render_run *run, bool (*job)(void *run, part_error *error), part_error *error) {
    frame_painter *painter = run->painter;
    return painter->aside ? painter->aside(painter, (chore_job){job, run}, error) : job(run, error);
}

static bool save_frame(void *context, part_error *error) {
    const render_run *run = context;
    const render_settings *settings = run->stage->settings;
    const checkpoint *state = &run->mark.state;
    char path[PATH_MAX];
    settings_image_path(settings, settings->first_frame + state->frames_done - 1, path);
    return image_write(settings->accumulate ? &state->mean : &run->image, &run->stage->scene.tone, path,
                       error);
}

static void keep_frame(render_run *run) {
    checkpoint *state = &run->mark.state;
    tone_curve *tone = &run->stage->scene.tone;
    render_image whole = run->canvas;
    run->canvas = run->image;
    run->image = whole;
    size_t count = (size_t)whole.width_px * whole.height_px;
    float weight = 1.0F / (float)++state->frames_done, scale = tone->scale;
    for (size_t i = 0; state->mean.pixels && i < count; i++)
        state->mean.pixels[i] += weight * (whole.pixels[i] - state->mean.pixels[i]);
    tone_meter(tone, whole.pixels, count);
    if (tone->scale != scale) state->metered_gain = (double)tone->scale / scale;
}

static bool draw_frames(render_run *run, part_error *error) {
    const render_settings *settings = run->stage->settings;
    frame_painter *painter = run->painter;
    while (run->mark.state.frames_done < settings->frame_count && !interrupt_is_pending()) {
        int index = settings->first_frame + (run->progress->frame = run->mark.state.frames_done);
        run->progress->fraction_of_frame = 0;
        camera_pose pose;
        if (painter->await_turn) painter->await_turn(painter);
        if (!next_camera(run, index, &pose)) break;
        frame_data frame = stage_frame(run->stage, &pose, index);
        frame_outcome outcome = painter->draw(painter, &frame, index, &run->canvas,
                                              (frame_observer){report_progress, run}, &run->summary, error);
        if (outcome != FRAME_WHOLE) return outcome == FRAME_GIVEN_UP;
        keep_frame(run);
        if (run->window && !window_show(run->window, &run->image, &pose, painter->power_w(painter), error))
            return false;
        run->has_unsaved_frame = settings->number_mark && !aside(run, save_frame, error);
        if (run->has_unsaved_frame) return false;
        bookmark_advance(&run->mark, painter);
    }
    return true;
}

static bool open_mark(void *context, part_error *error) {
    render_run *run = context;
    return bookmark_open(&run->mark, run->stage, error);
}

static bool close_mark(void *context, part_error *error) {
    return bookmark_close(&((render_run *)context)->mark, error);
}

static void resume(render_run *run) {
    const render_settings *settings = run->stage->settings;
    checkpoint *state = &run->mark.state;
    tone_curve *tone = &run->stage->scene.tone;
    if (state->frames_done == 0) return;
    tone->scale = (float)(tone->scale * state->metered_gain);
    tone->needs_metering = false;
    if (run->painter->recall) run->painter->recall(run->painter, state);
    /* Only a mean is kept in a checkpoint, so any other last frame is drawn again. */
    if (state->frames_done >= settings->frame_count && settings->output && !settings->number_mark &&
        !settings->accumulate)
        state->frames_done = settings->frame_count - 1;
    run->progress->first_frame = run->summary.resumed_count = state->frames_done;
}

static bool begin(render_run *run, part_error *error) {
    const render_settings *settings = run->stage->settings;
    const render_scene *scene = &run->stage->scene;
    render_image *mean = &run->mark.state.mean;
    if (!aside(run, open_mark, error) ||
        !image_create(&run->image, scene->width_px, scene->height_px, error) ||
        !image_create(&run->canvas, scene->width_px, scene->height_px, error) ||
        (settings->accumulate && !mean->pixels &&
         !image_create(mean, scene->width_px, scene->height_px, error)))
        return false;
    resume(run);
    if (settings->window)
        run->window = window_open(settings->scene, scene, scene->width_px, scene->height_px, error);
    interrupt_defer();
    return !settings->window || run->window;
}

/* Even after a failure the checkpoint keeps the frames so far, unless it would make a resumed run skip one.
 */
static bool save_results(render_run *run, bool done, part_error *error) {
    const render_settings *settings = run->stage->settings;
    frame_painter *painter = run->painter;
    bool has_picture =
        run->summary.frame_count > 0 || (settings->accumulate && run->summary.resumed_count > 0);
    if (done && has_picture && settings->output && !settings->number_mark)
        done = aside(run, save_frame, error);
    if (run->summary.frame_count == 0 || run->has_unsaved_frame) return done;
    if (painter->remember) painter->remember(painter, &run->mark.state);
    return aside(run, close_mark, done ? error : NULL) && done;
}

bool frames_render(render_stage *stage, frame_painter *painter, progress_meter *progress, part_error *error) {
    const render_settings *settings = stage->settings;
    progress_meter usual = progress_begin(settings->frame_count, settings->quiet || settings->window);
    render_run run = {.stage = stage,
                      .painter = painter,
                      .progress = progress ? progress : &usual,
                      .summary.energy_j = NAN};
    bool done = begin(&run, error) && save_results(&run, draw_frames(&run, error), error);
    progress_clear();
    if (run.window) window_close(run.window);
    done = done && (run.mark.state.frames_done == 0 || painter->conclude(painter, &run.summary, error));
    vec3 eye = run.input.pose.eye, target = run.input.pose.target;
    if (done && !settings->quiet && run.input.flying)
        voice_say("To come back here: --view %g,%g,%g,%g,%g,%g", eye[X], eye[Y], eye[Z], target[X], target[Y],
                  target[Z]);
    bookmark_free(&run.mark);
    image_free(&run.canvas);
    image_free(&run.image);
    return done;
}

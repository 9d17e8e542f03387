#include "frames.h"

#include "interrupt.h"
#include "part.h"
#include "progress.h"
#include "summary.h"
#include "wattmeter.h"
#include "window.h"

#include "base/clock.h"
#include "render/record.h"
#include "render/team.h"

typedef struct {
    render_stage *stage;
    const device_set *set;
    render_team *team;
    render_image image, canvas; /* the last whole frame, and the one being drawn */
    part_client *governor;
    int failed_devices;
    live_window *window;
    window_input input;
    wattmeter *meter;
    progress_meter progress;
    cost_record frame_record, tile_record;
    run_summary summary;
    double window_time_s, window_polled_s; /* a window's scene time follows the wall */
} render_run;

static bool report_progress(void *context, double fraction_done) {
    render_run *run = context;
    progress_report(&run->progress, fraction_done);
    return !interrupt_is_pending() && (!run->window || fraction_done >= 1 || window_stay_alive(run->window));
}

/* False once the window has been closed. */
static bool next_camera(render_run *run, int frame_index, camera_pose *pose) {
    const render_settings *settings = run->stage->settings;
    double time_s = run->window ? run->window_time_s : frame_index / settings->fps;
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

/* A governor plans for every device that it has heard of, so after a failure it is met anew. */
static void report_frame(render_run *run, const frame_split *split) {
    int failed = 0;
    for (int i = 0; i < run->set->count; i++) {
        const split_worker *worker = &split->workers[i];
        failed += worker->has_failed;
        if (!worker->has_failed)
            part_gpu_done(run->governor, run->set->devices[i]->id, worker->share, summary_busy_s(worker));
    }
    part_frame_end(run->governor);
    if (failed == run->failed_devices) return;
    run->failed_devices = failed;
    part_disconnect(run->governor);
    run->governor = part_connect();
}

static frame_outcome draw_frame(render_run *run, const camera_pose *pose, int frame_index,
                                part_error *error) {
    frame_data frame = stage_frame(run->stage, pose, frame_index);
    const frame_split *split = team_split(run->team);
    double shares[SPLIT_MAX_WORKERS], began_s = clock_now_s();
    for (int i = 0; i < run->set->count; i++)
        shares[i] =
            split->workers[i].has_failed ? 0 : part_frame_share(run->governor, run->set->devices[i]->id);
    /* The governor has not yet heard of the devices at the first frame, which may be the only one. */
    bool is_governed = run->governor && run->summary.frame_count > 0;
    run->progress.frame = run->summary.frame_count;
    frame_outcome outcome = team_draw(run->team, &frame, is_governed ? shares : NULL, &run->canvas,
                                      (frame_observer){report_progress, run}, error);
    if (outcome != FRAME_WHOLE) return outcome;
    double drawing_s = clock_now_s() - began_s;
    report_frame(run, split);
    render_image whole = run->canvas;
    run->canvas = run->image;
    run->image = whole;
    record_add(&run->frame_record, frame_index, &frame, split);
    record_add(&run->tile_record, frame_index, &frame, split);
    run->summary.energy_j = wattmeter_energy_j(run->meter);
    return summary_add_frame(&run->summary, &frame, split, drawing_s, error) ? FRAME_WHOLE : FRAME_FAILED;
}

static bool save_frame(const render_run *run, int frame_index, part_error *error) {
    char path[PATH_MAX];
    settings_image_path(run->stage->settings, frame_index, path);
    return image_write(&run->image, &run->stage->scene.tone, path, error);
}

static bool draw_frames(render_run *run, part_error *error) {
    const render_settings *settings = run->stage->settings;
    while (run->summary.frame_count < settings->frame_count && !interrupt_is_pending()) {
        int index = settings->first_frame + run->summary.frame_count;
        camera_pose pose;
        part_frame_begin(run->governor);
        frame_outcome outcome =
            next_camera(run, index, &pose) ? draw_frame(run, &pose, index, error) : FRAME_GIVEN_UP;
        if (outcome == FRAME_FAILED) return false;
        if (outcome == FRAME_GIVEN_UP) break;
        tone_meter(&run->stage->scene.tone, run->image.pixels,
                   (size_t)run->image.width_px * run->image.height_px);
        if (run->window &&
            !window_show(run->window, &run->image, &pose, wattmeter_power_w(run->meter), error))
            return false;
        if (settings->number_mark && !save_frame(run, index, error)) return false;
    }
    return !settings->output || settings->number_mark || run->summary.frame_count == 0 ||
           save_frame(run, 0, error);
}

static bool begin(render_run *run, const notifier *warnings, part_error *error) {
    const render_settings *settings = run->stage->settings;
    const render_scene *scene = &run->stage->scene;
    frame_data shape = stage_frame(run->stage, &run->stage->pose, 0);
    if (!image_create(&run->image, scene->width_px, scene->height_px, error) ||
        !image_create(&run->canvas, scene->width_px, scene->height_px, error) ||
        (settings->record && !record_begin(&run->frame_record, RECORD_FRAMES, error)) ||
        (settings->tile_record && !record_begin(&run->tile_record, RECORD_TILES, error)))
        return false;
    run->team = team_create(run->set->devices, run->set->count, &shape, warnings, error);
    if (!run->team) return false;
    if (settings->window)
        run->window = window_open(settings->scene, scene, scene->width_px, scene->height_px, error);
    if (settings->window && !run->window) return false;
    const char *ids[SPLIT_MAX_WORKERS];
    for (int i = 0; i < run->set->count; i++) ids[i] = run->set->devices[i]->id;
    run->governor = part_connect();
    run->meter = wattmeter_start(ids, run->set->count);
    run->progress = progress_begin(settings->frame_count, settings->quiet || settings->window);
    interrupt_defer();
    return true;
}

static bool write_results(render_run *run, part_error *error) {
    const render_settings *settings = run->stage->settings;
    if ((settings->record && !record_write(&run->frame_record, settings->record, error)) ||
        (settings->tile_record && !record_write(&run->tile_record, settings->tile_record, error)) ||
        (settings->summary && !summary_write(&run->summary, run->set, settings->summary, error)))
        return false;
    if (!settings->quiet)
        summary_print(&run->summary, run->set,
                      settings->window || settings->output || settings->record || settings->tile_record ||
                          settings->summary);
    vec3 eye = run->input.pose.eye, target = run->input.pose.target;
    if (!settings->quiet && run->input.flying)
        fprintf(stderr, "To come back here: --view %g,%g,%g,%g,%g,%g\n", eye[X], eye[Y], eye[Z], target[X],
                target[Y], target[Z]);
    return true;
}

bool frames_render(render_stage *stage, const device_set *devices, const notifier *warnings,
                   part_error *error) {
    render_run run = {.stage = stage, .set = devices, .summary.energy_j = NAN};
    bool done = begin(&run, warnings, error) && draw_frames(&run, error);
    progress_clear();
    part_disconnect(run.governor);
    wattmeter_stop(run.meter);
    if (run.window) window_close(run.window);
    done = done && (run.summary.frame_count == 0 || write_results(&run, error));
    team_destroy(run.team);
    summary_free(&run.summary);
    record_free(&run.tile_record);
    record_free(&run.frame_record);
    image_free(&run.canvas);
    image_free(&run.image);
    return done;
}

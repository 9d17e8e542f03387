#include "frames.h"

#include "part.h"
#include "progress.h"
#include "summary.h"
#include "wattmeter.h"
#include "window.h"

#include "base/clock.h"
#include "render/record.h"
#include "render/team.h"

typedef struct {
    const render_stage *stage;
    const device_set *set;
    render_team *team;
    render_image image;
    part_client *governor;
    int failed_devices;
    live_window *window;
    wattmeter *meter;
    progress_meter progress;
    cost_record frame_record, tile_record;
    run_summary summary;
    double window_time_s, window_polled_s; /* a window's scene time follows the wall */
} render_run;

static void report_progress(void *context, double fraction_done) {
    render_run *run = context;
    progress_report(&run->progress, fraction_done);
    if (run->window && fraction_done < 1) window_stay_alive(run->window);
}

/* False once the window has been closed. */
static bool next_camera(render_run *run, int frame_index, camera_pose *pose) {
    const render_settings *settings = run->stage->settings;
    *pose = stage_camera(run->stage, settings->start_s +
                                         (run->window ? run->window_time_s : frame_index / settings->fps));
    if (!run->window) return true;
    window_input input = window_poll(run->window, pose);
    double now_s = clock_now_s();
    if (frame_index > 0 && !input.paused && !input.flying) run->window_time_s += now_s - run->window_polled_s;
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

static bool draw_frame(render_run *run, const camera_pose *pose, int frame_index, part_error *error) {
    frame_data frame = stage_frame(run->stage, pose, frame_index);
    const frame_split *split = team_split(run->team);
    double shares[SPLIT_MAX_WORKERS], began_s = clock_now_s();
    for (int i = 0; i < run->set->count; i++)
        shares[i] =
            split->workers[i].has_failed ? 0 : part_frame_share(run->governor, run->set->devices[i]->id);
    /* Before the first frame the governor has not heard of the devices, and that frame may be the only one.
     */
    bool is_governed = run->governor && frame_index > 0;
    run->progress.frame = frame_index;
    if (!team_draw(run->team, &frame, is_governed ? shares : NULL, &run->image,
                   (frame_observer){report_progress, run}, error))
        return false;
    double drawing_s = clock_now_s() - began_s;
    report_frame(run, split);
    record_add(&run->frame_record, frame_index, &frame, split);
    record_add(&run->tile_record, frame_index, &frame, split);
    return summary_add_frame(&run->summary, &frame, split, drawing_s, error);
}

static bool save_frame(const render_run *run, int frame_index, bool is_last, part_error *error) {
    char path[PATH_MAX];
    return !settings_image_path(run->stage->settings, frame_index, is_last, path) ||
           image_write(&run->image, &run->stage->scene.tone, path, error);
}

static bool draw_frames(render_run *run, part_error *error) {
    int count = run->stage->settings->frame_count;
    for (int index = 0; index < count; index++) {
        camera_pose pose;
        part_frame_begin(run->governor);
        if (!next_camera(run, index, &pose)) return index == 0 || save_frame(run, index - 1, true, error);
        if (!draw_frame(run, &pose, index, error)) return false;
        run->summary.energy_j = wattmeter_energy_j(run->meter);
        if (run->window &&
            !window_show(run->window, &run->image, &pose, wattmeter_power_w(run->meter), error))
            return false;
        if (!save_frame(run, index, index == count - 1, error)) return false;
    }
    return true;
}

static bool begin(render_run *run, const notifier *warnings, part_error *error) {
    const render_settings *settings = run->stage->settings;
    const render_scene *scene = &run->stage->scene;
    frame_data shape = stage_frame(run->stage, &run->stage->pose, 0);
    if (!image_create(&run->image, scene->width_px, scene->height_px, error) ||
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
    return true;
}

bool frames_render(const render_stage *stage, const device_set *devices, const notifier *warnings,
                   part_error *error) {
    render_run run = {.stage = stage, .set = devices, .summary.energy_j = NAN};
    bool done = begin(&run, warnings, error) && draw_frames(&run, error);
    progress_clear();
    part_disconnect(run.governor);
    wattmeter_stop(run.meter);
    if (run.window) window_close(run.window);
    done = done && write_results(&run, error);
    team_destroy(run.team);
    summary_free(&run.summary);
    record_free(&run.tile_record);
    record_free(&run.frame_record);
    image_free(&run.image);
    return done;
}

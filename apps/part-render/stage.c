#include "stage.h"

#include "fingerprint.h"

#include "base/number.h"
#include "base/random.h"
#include "render/builtin/catalog.h"
#include "render/builtin/studio.h"
#include "render/load/load.h"

enum { DEFAULT_WIDTH_PX = 640, DEFAULT_HEIGHT_PX = 360 };

static const catalog_entry *find_builtin(const char *name) {
    for (const catalog_entry *entry = CATALOG; entry->name; entry++)
        if (strcmp(name, entry->name) == 0) return entry;
    return NULL;
}

bool stage_check_name(const char *name, part_error *error) {
    if (find_builtin(name) || strpbrk(name, "./")) return true;
    error_set(error, ERROR_MISSING, "unknown scene '%.200s'; name a file, or one of:", name);
    for (const catalog_entry *entry = CATALOG; entry->name; entry++)
        error_append(error, "%s %s", entry == CATALOG ? "" : ",", entry->name);
    return false;
}

typedef struct {
    const render_settings *settings;
    part_error conflict;
    input_files *files; /* NULL if they need not be known */
} input_guard;

static void check_input(void *context, const char *path) {
    input_guard *guard = context;
    if (settings_overwrites(guard->settings, path))
        error_set(&guard->conflict, ERROR_INVALID, "%s is an input; an output would overwrite it", path);
    if (guard->files) fingerprint_add_file(guard->files, path, &guard->conflict);
}

static bool light(render_scene *scene, const char *sky, load_listeners listeners, part_error *error) {
    if (sky && strcmp(sky, "none") == 0)
        scene->sky_gain = all3(0), scene->sky_texture = NO_TEXTURE;
    else if (sky ? strcmp(sky, "studio") == 0 : !scene_is_lit(scene))
        studio_light(scene);
    else if (sky)
        return load_sky(sky, scene, listeners, error);
    return true;
}

static bool fill(render_scene *scene, const render_settings *settings, input_files *files,
                 const notifier *warnings, part_error *error) {
    input_guard guard = {.settings = settings, .files = files};
    load_listeners listeners = {warnings, &(notifier){check_input, &guard}};
    const catalog_entry *builtin = find_builtin(settings->scene);
    if (builtin) builtin->build(scene);
    if (!builtin && !load_scene(settings->scene, scene, listeners, error)) return false;
    if (length(settings->up) > 0) scene->up = settings->up;
    return light(scene, settings->sky, listeners, error) &&
           (guard.conflict.kind == ERROR_NONE || FAIL(error, ERROR_INVALID, "%s", guard.conflict.message));
}

static bool choose_size(render_scene *scene, const render_settings *settings, part_error *error) {
    if (settings->width_px > 0 || scene->width_px <= 0 || scene->height_px <= 0) {
        scene->width_px = settings->width_px > 0 ? settings->width_px : DEFAULT_WIDTH_PX;
        scene->height_px = settings->width_px > 0 ? settings->height_px : DEFAULT_HEIGHT_PX;
    }
    return (scene->width_px <= IMAGE_MAX_SIDE_PX && scene->height_px <= IMAGE_MAX_SIDE_PX) ||
           FAIL(error, ERROR_INVALID,
                "its picture of %dx%d pixels is over the limit of %d a side; choose another with --size",
                scene->width_px, scene->height_px, IMAGE_MAX_SIDE_PX);
}

static bool choose_camera(render_stage *stage, part_error *error) {
    const render_settings *settings = stage->settings;
    const render_scene *scene = &stage->scene;
    camera_pose *pose = &stage->pose;
    if (settings->camera >= (int)scene->cameras.count)
        return FAIL(error, ERROR_INVALID, "there is no camera %d; its cameras go from 0 to %zu",
                    settings->camera, scene->cameras.count - 1);
    bool has_path = scene->path.shot_count > 0 && settings->camera < 0;
    stage->follows_path = has_path && !settings->has_view && !is_known(settings->orbit_s);
    *pose = has_path ? camera_on_path(&scene->path, settings->start_s)
                     : scene->cameras.items[settings->camera < 0 ? 0 : settings->camera];
    if (settings->has_view)
        *pose = (camera_pose){
            settings->eye,           settings->target,       scene->up, pose->span, pose->view_deg,
            pose->orthographic_size, .targets_subject = true};
    if (is_known(settings->orbit_s))
        stage->orbit = settings->has_view ? orbit_around(scene, pose->target) : orbit_plan(scene, pose);
    if (settings->lens_radius > 0 && pose->lens_radius == 0)
        pose->focus_distance = orbit_subject_distance(scene, pose);
    return true;
}

bool stage_prepare(render_stage *stage, const render_settings *settings, const notifier *warnings,
                   part_error *error) {
    *stage = (render_stage){.settings = settings};
    render_scene *scene = &stage->scene;
    scene_begin(scene);
    input_files files = {0};
    bool is_compared = settings->cluster.role != ROLE_ALONE || settings->checkpoint;
    bool is_filled = fill(scene, settings, is_compared ? &files : NULL, warnings, error);
    stage->picture = fingerprint_finish(&files, settings, find_builtin(settings->scene) != NULL);
    if (!is_filled) return false;
    int bounces = settings->bounces;
    if (bounces >= 0) scene->bounces = (bounce_limits){bounces, bounces, bounces, bounces};
    if (is_known(settings->max_radiance))
        scene->max_radiance = settings->max_radiance > 0 ? (float)settings->max_radiance : FAR_AWAY;
    scene->tone.scale *= exp2f((float)settings->exposure_stops);
    if (choose_size(scene, settings, error) && scene_finish(scene, error) && choose_camera(stage, error))
        return true;
    error_prefix(error, "%s: ", settings->scene);
    return false;
}

camera_pose stage_camera(const render_stage *stage, double time_s) {
    const render_settings *settings = stage->settings;
    camera_pose pose = stage->follows_path ? camera_on_path(&stage->scene.path, time_s) : stage->pose;
    if (is_known(settings->orbit_s)) pose = orbit_pose(&stage->orbit, pose, time_s / settings->orbit_s);
    if (is_known(settings->view_deg)) {
        pose.view_deg = (float)settings->view_deg;
        pose.span = SPAN_HEIGHT;
        pose.orthographic_size = pose.window[0] = pose.window[1] = 0;
    }
    pose.lens_radius = (float)known_or(settings->lens_radius, pose.lens_radius);
    pose.focus_distance = (float)known_or(settings->focus_distance, pose.focus_distance);
    return pose;
}

static uint32_t bounce_limit(int limit) { return clamp_int(limit, 0, SCENE_MAX_BOUNCES); }

frame_data stage_frame(const render_stage *stage, const camera_pose *pose, int frame_index) {
    const render_scene *scene = &stage->scene;
    random_stream keys = random_open(stage->settings->seed, frame_index);
    frame_data frame = {.width_px = scene->width_px,
                        .height_px = scene->height_px,
                        .samples_per_pixel = stage->settings->samples_per_pixel,
                        .key = (uint32_t)random_bits(&keys),
                        .max_bounces = bounce_limit(scene->bounces.total),
                        .max_diffuse = bounce_limit(scene->bounces.diffuse),
                        .max_glossy = bounce_limit(scene->bounces.glossy),
                        .max_specular = bounce_limit(scene->bounces.specular),
                        .max_radiance = scene->max_radiance};
    camera_aim(pose, &frame);
    return frame;
}

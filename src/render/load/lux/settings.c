/* The film, the path depths and the camera. */
#include "base/number.h"
#include "base/text.h"
#include "render/image.h"
#include "render/load/lux/lux.h"

#include <stdlib.h>

static int read_depth(const lux_node *path, const char *field, int otherwise, int low) {
    otherwise = lux_integer(path, "maxdepth", otherwise, 1, INT_MAX);
    return clamp_int(lux_integer(path, field, otherwise, low, INT_MAX), low, SCENE_MAX_BOUNCES + low);
}

/* The exposure of a camera with the step's film speed, shutter time and aperture. */
static float photographic_scale(const lux_node *step) {
    float aperture = lux_number(step, "fstop", 2.8F);
    return lux_number(step, "exposure", 1e-3F) * lux_number(step, "sensitivity", 100) /
           (aperture * aperture) * 0.065F * powf(118.F / 255, 2.2F);
}

static void apply_step(const lux_node *step, tone_curve *tone) {
    static const char *const WITHOUT_EFFECT[] = {"NOP", "INTEL_OIDN", "BCD_DENOISER", "OPTIX_DENOISER"};
    const char *type = lux_text(step, "type", "");
    /* A scale that follows a gamma step acts before it as its power. */
    if (lux_is(step, "type", "TONEMAP_LINEAR"))
        tone->scale *= powf(lux_number(step, "scale", 1), tone->gamma);
    else if (lux_is(step, "type", "TONEMAP_LUXLINEAR"))
        tone->scale *= powf(photographic_scale(step), tone->gamma);
    else if (lux_is(step, "type", "GAMMA_CORRECTION"))
        tone->gamma *= lux_number(step, "value", 2.2F);
    else if (text_starts_with(type, "TONEMAP_")) {
        *tone = (tone_curve){TONE_GAMMA, 1, tone->gamma, .automatic = true};
        if (!lux_is(step, "type", "TONEMAP_AUTOLINEAR"))
            load_warn(step->file->job, "the display step %s is replaced by automatic exposure", type);
    } else if (text_find(type, WITHOUT_EFFECT, COUNT_OF(WITHOUT_EFFECT)) < 0)
        load_warn(step->file->job, "the display step %s is left out", type);
    if (!(tone->scale > 0 && tone->gamma > 0 && isfinite(tone->scale) && isfinite(tone->gamma)))
        lux_fail(step, "type", "needs a scale and a gamma above 0");
}

/* The child with the lowest number above `*number`, which is updated. */
static bool next_numbered(const lux_node *parent, json_t *names, long long *number, lux_node *child) {
    const char *name, *lowest_name = NULL;
    json_t *unused;
    long long lowest = LLONG_MAX, value;
    json_object_foreach(names, name, unused) {
        if (!text_to_integer(name, &value) || value <= *number || value >= lowest) continue;
        lowest = value;
        lowest_name = name;
    }
    if (lowest_name) *child = lux_child(parent, lowest_name);
    *number = lowest;
    return lowest_name;
}

static lux_node first_pipeline(const lux_node *film) {
    lux_node pipelines = lux_child(film, "imagepipelines"), pipeline = lux_child(film, "imagepipeline");
    json_t *names = lux_child_names(&pipelines);
    next_numbered(&pipelines, names, &(long long){-1}, &pipeline);
    json_decref(names);
    return pipeline;
}

static tone_curve read_tone(const lux_node *film) {
    enum { MAX_STEPS = 64 };
    lux_node pipeline = first_pipeline(film), step;
    json_t *names = lux_child_names(&pipeline);
    tone_curve tone = {TONE_GAMMA, 1, 1, .automatic = false};
    int count = 0;
    for (long long number = -1; count <= MAX_STEPS && next_numbered(&pipeline, names, &number, &step);
         count++) {
        if (count == MAX_STEPS) lux_fail(&step, "type", "is beyond the limit of %d display steps", MAX_STEPS);
        if (lux_has(&step, "type")) apply_step(&step, &tone);
    }
    json_decref(names);
    return count ? tone : (tone_curve){TONE_GAMMA, 1, 2.2F, .automatic = true};
}

void lux_read_settings(const lux_file *file) {
    render_scene *scene = file->job->scene;
    lux_node film = lux_node_at(file, "film"), path = lux_node_at(file, "path");
    if (lux_has(&film, "width") || lux_has(&film, "height")) {
        scene->width_px = lux_integer(&film, "width", 640, 1, IMAGE_MAX_SIDE_PX);
        scene->height_px = lux_integer(&film, "height", 480, 1, IMAGE_MAX_SIDE_PX);
    }
    scene->bounces = (bounce_limits){.total = read_depth(&path, "pathdepth.total", 6, 1) - 1,
                                     .diffuse = read_depth(&path, "pathdepth.diffuse", 4, 0),
                                     .glossy = read_depth(&path, "pathdepth.glossy", 4, 0),
                                     .specular = read_depth(&path, "pathdepth.specular", 6, 0)};
    scene->tone = read_tone(&film);
}

static camera_pose read_placement(const lux_node *camera) {
    float ends[6];
    if (lux_numbers(camera, "lookat", ends, COUNT_OF(ends)))
        return (camera_pose){.eye = vec3(ends[0], ends[1], ends[2]),
                             .target = vec3(ends[3], ends[4], ends[5]),
                             .up = vec3(0, 0, 1)};
    return (camera_pose){.eye = lux_vector(camera, "lookat.orig", vec3(0, 10, 0)),
                         .target = lux_vector(camera, "lookat.target", all3(0)),
                         .up = lux_vector(camera, "up", vec3(0, 0, 1))};
}

void lux_read_camera(const lux_node *camera) {
    load_job *job = camera->file->job;
    const char *place = lux_either(camera, "lookat", lux_either(camera, "lookat.orig", "lookat.target"));
    if (!lux_has(camera, place)) return;
    camera_pose pose = read_placement(camera);
    if (length(pose.target - pose.eye) == 0) lux_fail(camera, place, "puts the camera at its own target");
    /* A moving camera stands where it starts. */
    affine moved = lux_transform(camera, "motion.0.transformation");
    pose.eye = affine_point(moved, pose.eye);
    pose.target = affine_point(moved, pose.target);
    pose.up = affine_direction(moved, pose.up);
    pose.span = SPAN_LONGER;
    pose.view_deg = lux_number(camera, "fieldofview", 45);
    pose.lens_radius = lux_number(camera, "lensradius", 0);
    pose.focus_distance = smaller(lux_number(camera, "focaldistance", 10), SCENE_MAX_COORDINATE);
    pose.autofocus = lux_flag(camera, "autofocus.enable", false);
    pose.near_distance = lux_number(camera, "cliphither", 1e-3F);
    pose.far_distance = lux_number(camera, "clipyon", 0);
    lux_numbers(camera, "screenwindow", pose.window, COUNT_OF(pose.window));
    if (lux_is(camera, "type", "orthographic"))
        pose.orthographic_size = 2;
    else if (lux_has(camera, "type") && !lux_is(camera, "type", "perspective"))
        load_warn(job, "the %s camera is replaced by a perspective one", lux_text(camera, "type", ""));
    if (!(pose.view_deg > 0 && pose.view_deg < 180))
        lux_fail(camera, "fieldofview", "must lie between 0 and 180");
    if (lux_flag(camera, "clippingplane.enable", false))
        load_warn(job, "the camera's clipping plane is left out");
    if (lux_has(camera, "motion.0.time")) load_warn(job, "motion is left out: things stand where they start");
    scene_add_camera(job->scene, pose);
}

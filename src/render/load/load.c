#include "render/load/load.h"

#include "base/number.h"
#include "render/load/formats.h"
#include "render/load/images.h"

#include <stdlib.h>
#include <strings.h>

static load_job job_begin(const char *path, render_scene *scene, const notifier *inputs) {
    load_job job = {.scene = scene,
                    .path = path,
                    .inputs = inputs,
                    .warned = json_object(),
                    .image_indices = json_object()};
    load_has_memory(&job, job.warned && job.image_indices);
    return job;
}

static bool job_end(load_job *job, const notifier *warnings, part_error *error) {
    bool loaded = load_check(job, job->path);
    const char *line;
    json_t *unused;
    if (loaded)
        json_object_foreach(job->warned, line, unused) notify(warnings, "%s: %s", job->path, line);
    else if (error)
        *error = job->fault;
    json_decref(job->warned);
    json_decref(job->image_indices);
    free(job->images.items);
    return loaded;
}

static void load_by_extension(load_job *job) {
    static const struct {
        const char *extension;
        void (*load)(load_job *job);
    } FORMATS[] = {{".cfg", load_lux_cfg}, {".scn", load_lux_scn}, {".gltf", load_gltf},
                   {".glb", load_gltf},    {".obj", load_obj},     {".ply", load_ply}};
    const char *extension = strrchr(job->path, '.');
    for (int i = 0; extension && i < COUNT_OF(FORMATS); i++) {
        if (strcasecmp(extension, FORMATS[i].extension) != 0) continue;
        FORMATS[i].load(job);
        return;
    }
    load_fail(job, job->path, "a scene file's name must end in .cfg, .scn, .gltf, .glb, .obj or .ply");
}

bool load_scene(const char *path, render_scene *scene, load_listeners listeners, part_error *error) {
    load_job job = job_begin(path, scene, listeners.inputs);
    /* Light takes many bounces to leave a glass, and which models have one is not known. */
    scene->bounces.total = scene->bounces.specular = 32;
    load_by_extension(&job);
    if (scene->objects.count == 0 || scene->triangles.count == 0)
        load_fail(&job, path, "there is nothing to render: it has no triangles");
    return job_end(&job, listeners.warnings, error);
}

bool load_sky(const char *path, render_scene *scene, load_listeners listeners, part_error *error) {
    load_job job = job_begin(path, scene, listeners.inputs);
    scene_texture image = image_from_file(&job, path, GAMMA_SRGB);
    if (load_ok(&job)) {
        vec3 up = normalize(scene->up);
        vec3 side = normalize(cross(up, fabsf(up[X]) < 0.5F ? vec3(1, 0, 0) : vec3(0, 1, 0)));
        /* A mirroring, because a panorama runs clockwise as seen from above. */
        scene->sky_axes = (affine){-side, -cross(side, up), up, {0}};
        scene->sky_gain = all3(1);
        image.wrap_v = WRAP_CLAMP;
        scene->sky_texture = scene_add_texture(scene, image);
    }
    return job_end(&job, listeners.warnings, error);
}

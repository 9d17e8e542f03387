#include "experiment_scenes.h"

#include "base/text.h"
#include "capture/figures.h"
#include "govern/weights_file.h"
#include "output.h"
#include "renderer.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define RECORDINGS "recordings"

static const char *const BUILTIN[] = {"box", "turntable", "market", "courtyard", "gallery", "forest"};
enum { RECORDING_FPS = 40, ORBIT_S = 40 };

static const char *operand_at(const scene_request *request, int index) {
    return request->operand_count > 0 ? request->operands[index] : BUILTIN[index];
}

static bool is_builtin(const char *operand) { return text_find(operand, BUILTIN, COUNT_OF(BUILTIN)) >= 0; }

static bool is_table(const char *operand) {
    const char *dot = strrchr(operand, '.');
    return dot &&
           (strcasecmp(dot, ".csv") == 0 || strcasecmp(dot, ".tsv") == 0 || strcasecmp(dot, ".txt") == 0);
}

static bool needs_rendering(const scene_request *request, const char *operand) {
    return is_builtin(operand) ? request->render_builtin : !is_table(operand);
}

static bool is_taken(const study *work, int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (strcmp(work->scenes[i].name, name) == 0) return true;
    return false;
}

/* The file's name without its ending; LuxCore scenes are often FOLDER/render.cfg, and take the folder's. */
static void name_scene(study *work, int index, const char *operand) {
    char path[PATH_MAX], stem[64];
    TEXT_COPY(path, operand);
    char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    if (dot && dot > name) *dot = 0;
    if (slash && !is_table(operand) && (strcmp(name, "render") == 0 || strcmp(name, "scene") == 0)) {
        *slash = 0;
        char *folder = basename(path);
        if (*folder && *folder != '.') name = folder;
    }
    TEXT_COPY(stem, name);
    text_make_printable(stem);
    study_scene *scene = &work->scenes[index];
    scene->trained_on = weights_trained_on(work->setup.method.weights, stem);
    TEXT_COPY(scene->name, stem);
    for (int copy = 2; is_taken(work, index, scene->name); copy++)
        TEXT_FORMAT(scene->name, "%s-%d", stem, copy);
}

static bool read_load(const char *path, frame_load *load, part_error *error) {
    return capture_read_load(path, NULL, load, NULL, NULL, &NOTES, error);
}

static bool read_shipped(const char *name, frame_load *load, part_error *error) {
    char path[PATH_MAX];
    return load_shipped_path(name, path, error) && read_load(path, load, error);
}

static bool find_recording(const scene_request *request, const study_scene *scene, char path[PATH_MAX],
                           part_error *error) {
    return text_format(path, PATH_MAX, "%s/" RECORDINGS "/%s.csv", request->folder, scene->name) ||
           FAIL(error, ERROR_INVALID, "the path given to --out is too long");
}

/* One lap of the camera: a built-in scene's path, as long as its shipped recording, or an orbit. */
static double lap_s(const study_scene *scene) {
    return scene->load.count > 0 ? (double)scene->load.count / RECORDING_FPS : ORBIT_S;
}

static int lap_frames(const scene_request *request, const study_scene *scene) {
    return request->frames > 0 ? request->frames : (int)lround(lap_s(scene) * RECORDING_FPS);
}

/* With no `recording`, only the first frame. */
static bool render(const scene_request *request, const char *operand, const study_scene *scene,
                   const char *recording, part_error *error) {
    char renderer[PATH_MAX], frames[16], fps[32], orbit[16];
    TEXT_FORMAT(frames, "%d", recording ? lap_frames(request, scene) : 1);
    TEXT_FORMAT(fps, "%.10g", lap_frames(request, scene) / lap_s(scene));
    TEXT_FORMAT(orbit, "--orbit=%d", ORBIT_S);
    const char *words[20] = {renderer,   "--device", "cpu",   "--size", request->size, "--spp", "1",
                             "--frames", frames,     "--fps", fps};
    int count = 0;
    while (words[count]) count++;
    if (!is_builtin(operand)) words[count++] = orbit;
    words[count++] = recording ? "--record" : "--quiet";
    if (recording) words[count++] = recording;
    words[count++] = "--";
    words[count] = operand;
    if (renderer_find(renderer, error) && renderer_run(words, error)) return true;
    error_prefix(error, "%s: ", operand);
    return false;
}

static bool check_not_input(const scene_request *request, const char *output, part_error *error) {
    for (int i = 0; i < request->operand_count; i++)
        if (file_is_same(output, request->operands[i]))
            return FAIL(error, ERROR_INVALID,
                        "the experiment would overwrite %s; choose another folder with --out",
                        request->operands[i]);
    return true;
}

static bool check_operand(const scene_request *request, int index, part_error *error) {
    const char *operand = operand_at(request, index);
    for (int i = 0; i < index; i++)
        if (file_is_same(operand, operand_at(request, i)))
            return FAIL(error, ERROR_INVALID, "%s is given twice, and would count as two scenes", operand);
    if (is_builtin(operand) || is_table(operand) || access(operand, F_OK) == 0) return true;
    error_set(error, ERROR_MISSING, "'%.400s' is no file, and none of the built-in scenes", operand);
    for (int i = 0; i < COUNT_OF(BUILTIN); i++) error_append(error, "%s %s", i > 0 ? "," : ":", BUILTIN[i]);
    return false;
}

static bool check_scene(const scene_request *request, study *work, int index, part_error *error) {
    const char *operand = operand_at(request, index);
    study_scene *scene = &work->scenes[index];
    if (!check_operand(request, index, error)) return false;
    name_scene(work, index, operand);
    if (is_builtin(operand) && !read_shipped(operand, &scene->load, error)) return false;
    if (is_table(operand) && !read_load(operand, &scene->load, error)) return false;
    bool rendered = needs_rendering(request, operand);
    scene->origin = rendered ? "rendered" : is_builtin(operand) ? "shipped recording" : "given load";
    if (!study_check_length(work, rendered ? lap_frames(request, scene) : scene->load.count, error)) {
        error_prefix(error, "%s: ", operand);
        return false;
    }
    char recording[PATH_MAX];
    return !rendered ||
           (find_recording(request, scene, recording, error) && check_not_input(request, recording, error) &&
            render(request, operand, scene, NULL, error));
}

bool scenes_check(const scene_request *request, study *work, part_error *error) {
    for (int i = 0; i < COUNT_OF(request->outputs); i++)
        if (!check_not_input(request, request->outputs[i], error)) return false;
    int count = request->operand_count > 0 ? request->operand_count : COUNT_OF(BUILTIN);
    work->scenes = calloc((size_t)count, sizeof *work->scenes);
    if (!work->scenes) return FAIL_MEMORY(error);
    work->scene_count = count;
    for (int i = 0; i < count; i++)
        if (!check_scene(request, work, i, error)) return false;
    return true;
}

bool scenes_render(const scene_request *request, study *work, part_error *error) {
    for (int i = 0; i < work->scene_count; i++) {
        const char *operand = operand_at(request, i);
        study_scene *scene = &work->scenes[i];
        char folder[PATH_MAX], recording[PATH_MAX];
        if (!needs_rendering(request, operand)) continue;
        TEXT_FORMAT(folder, "%s/" RECORDINGS, request->folder);
        if (!find_recording(request, scene, recording, error) || !folder_create(folder, error)) return false;
        notify(&NOTES, "%d/%d path tracing %s on the CPU, to record each frame's cost in %s", i + 1,
               work->scene_count, scene->name, recording);
        if (!render(request, operand, scene, recording, error)) return false;
        load_free(&scene->load);
        if (!read_load(recording, &scene->load, error)) return false;
    }
    return true;
}

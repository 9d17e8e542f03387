#include "settings.h"

#include "base/number.h"
#include "base/text.h"
#include "common/options.h"
#include "render/builtin/catalog.h"
#include "render/cpu/cpu.h"

#include <string.h>

enum {
    MAX_SAMPLES_PER_PIXEL = 65536,
    MAX_THREADS = 1024,
    SYNC_ONLY_FRAMES = 200,
    DEFAULT_SAMPLES_PER_PIXEL = 16
};

static bool parse_side(const char *text, int *side_px) {
    long long value;
    if (!text || !text_to_integer(text, &value) || value < 1 || value > IMAGE_MAX_SIDE_PX) return false;
    *side_px = (int)value;
    return true;
}

static bool parse_size(const char *text, render_settings *settings, part_error *error) {
    char copy[32], *rest = copy;
    if (!text) return true;
    if (TEXT_COPY(copy, text) && parse_side(strsep(&rest, "x"), &settings->width_px) &&
        parse_side(rest, &settings->height_px))
        return true;
    return FAIL(error, ERROR_INVALID, "--size takes WIDTHxHEIGHT, each from 1 to %d, not '%s'",
                IMAGE_MAX_SIDE_PX, text);
}

static bool parse_view(const char *text, render_settings *settings, part_error *error) {
    if (!text) return true;
    char copy[256], *rest = copy;
    double numbers[6] = {0};
    settings->has_view = TEXT_COPY(copy, text);
    for (int i = 0; i < COUNT_OF(numbers) && settings->has_view; i++)
        settings->has_view = rest && text_to_number(text_trim(strsep(&rest, ",")), &numbers[i]) &&
                             fabs(numbers[i]) <= SCENE_MAX_COORDINATE;
    if (!settings->has_view || rest)
        return FAIL(error, ERROR_INVALID,
                    "--view takes six numbers, X,Y,Z of the eye and then of its target, not '%.200s'", text);
    settings->eye = vec3(numbers[0], numbers[1], numbers[2]);
    settings->target = vec3(numbers[3], numbers[4], numbers[5]);
    return length(settings->target - settings->eye) > 0 ||
           FAIL(error, ERROR_INVALID, "--view needs a target apart from the eye");
}

static bool parse_device(const char *text, int default_threads, device_choice *choice, part_error *error) {
    long long threads = default_threads;
    if (text_starts_with(text, "cpu:") &&
        !(text_to_integer(text + strlen("cpu:"), &threads) && threads >= 1 && threads <= MAX_THREADS))
        return FAIL(error, ERROR_INVALID, "--device cpu:THREADS takes 1 to %d threads, not '%.200s'",
                    MAX_THREADS, text);
    bool names_card = text_starts_with(text, "vulkan:") && text[strlen("vulkan:")];
    *choice = (device_choice){names_card || strcmp(text, "vulkan") == 0, (int)threads,
                              names_card ? text + strlen("vulkan:") : NULL};
    return choice->is_vulkan || text_starts_with(text, "cpu:") || strcmp(text, "cpu") == 0 ||
           FAIL(
               error, ERROR_INVALID,
               "unknown device '%.200s'; choose cpu, cpu:THREADS, vulkan or vulkan:CARD (see --list-devices)",
               text);
}

static bool parse_devices(const option_list *devices, render_settings *settings, part_error *error) {
    if (devices->count > SPLIT_MAX_WORKERS)
        return FAIL(error, ERROR_INVALID, "over the limit of %d devices", SPLIT_MAX_WORKERS);
    for (; settings->device_count < devices->count; settings->device_count++)
        if (!parse_device(devices->items[settings->device_count], settings->thread_count,
                          &settings->devices[settings->device_count], error))
            return false;
    return true;
}

static bool parse_up(const char *text, render_settings *settings, part_error *error) {
    static const char *const AXES[] = {"x", "y", "z"};
    if (!text) return true;
    int axis = text_find(text + (text[0] == '-'), AXES, COUNT_OF(AXES));
    if (axis < 0) return FAIL(error, ERROR_INVALID, "--up takes x, y, z, -x, -y or -z, not '%.200s'", text);
    settings->up[axis] = text[0] == '-' ? -1 : 1;
    return true;
}

static void find_number_mark(render_settings *settings) {
    const char *mark = settings->output ? strchr(settings->output, '%') : NULL;
    for (; mark && !settings->number_mark; mark = strchr(mark + 1, '%')) {
        bool is_padded = mark[1] == '0' && mark[2] >= '1' && mark[2] <= '9' && mark[3] == 'd';
        settings->number_digits = is_padded ? mark[2] - '0' : 1;
        if (is_padded || mark[1] == 'd') settings->number_mark = mark;
    }
}

static bool check_combinations(const render_settings *settings, part_error *error) {
    const cluster_settings *cluster = &settings->cluster;
    if (!settings->checkpoint && settings->resume)
        return FAIL(error, ERROR_INVALID, "--resume needs to know where from; add --checkpoint FILE");
    if (settings->window && (settings->checkpoint || settings->accumulate))
        return FAIL(error, ERROR_INVALID, "--checkpoint and --accumulate cannot go with --window");
    if (cluster->sync_only &&
        (settings->window || settings->output || settings->checkpoint || settings->accumulate))
        return FAIL(
            error, ERROR_INVALID,
            "--sync-only renders nothing, so it takes no --output, --window, --checkpoint or --accumulate");
    return cluster->role == ROLE_ALONE || !(settings->record || settings->tile_record) ||
           FAIL(error, ERROR_INVALID,
                "--record and --record-tiles time one process's devices, so they cannot go with a cluster");
}

static void settle_defaults(render_settings *settings) {
    if (settings->samples_per_pixel == 0)
        settings->samples_per_pixel = settings->window ? 1 : DEFAULT_SAMPLES_PER_PIXEL;
    if (settings->frame_count == 0)
        settings->frame_count = settings->window              ? SETTINGS_ENDLESS
                                : settings->cluster.sync_only ? SYNC_ONLY_FRAMES
                                                              : 1;
    if (settings->thread_count == 0)
        settings->thread_count =
            clamp_int(cpu_processor_count() / settings->cluster.ranks_here, 1, MAX_THREADS);
    const char **tables[] = {&settings->record, &settings->tile_record, &settings->summary};
    for (int i = 0; i < COUNT_OF(tables); i++)
        if (*tables[i] && strcmp(*tables[i], "-") == 0) *tables[i] = "/dev/stdout";
    find_number_mark(settings);
}

bool settings_parse(int argc, char **argv, render_settings *settings, part_error *error) {
    *settings = (render_settings){.seed = 1,
                                  .fps = 40,
                                  .checkpoint_every_s = 5,
                                  .bounces = -1,
                                  .camera = -1,
                                  .max_radiance = UNKNOWN,
                                  .orbit_s = UNKNOWN,
                                  .view_deg = UNKNOWN,
                                  .lens_radius = UNKNOWN,
                                  .focus_distance = UNKNOWN};
    const char *size = NULL, *view = NULL, *up = NULL;
    option_list devices = {0};
    const option_spec options[] = {
        {"size", "WxH", "the picture's size in pixels (default: the scene's, else 640x360)", .text = &size},
        {"spp", "N", "samples per pixel (default: 16; 1 with --window)",
         .integer = &settings->samples_per_pixel, .low = 1, .high = MAX_SAMPLES_PER_PIXEL},
        {"bounces", "N", "how often a path may scatter after its first hit (default: the scene's)",
         .integer = &settings->bounces, .high = SCENE_MAX_BOUNCES},
        {"clamp", "RADIANCE", "the most that one bounce may add to a sample; 0 for no limit",
         .number = &settings->max_radiance, .high = 1e12},
        {"seed", "N", "chooses the noise (default: 1)", .integer = &settings->seed, .high = INT_MAX},
        {"sky", "FILE", "light the scene with a latitude-longitude image, 'studio' or 'none'",
         .text = &settings->sky},
        {"frames", "N", "how many frames to render (default: 1; with --window, until it closes)",
         .integer = &settings->frame_count, .low = 1, .high = LOAD_MAX_FRAMES},
        {"first", "N", "the first frame's number, to resume a sequence (default: 0)",
         .integer = &settings->first_frame, .high = LOAD_MAX_FRAMES},
        {"fps", "N", "frames per second of scene time; it does not pace (default: 40)",
         .number = &settings->fps, .low = 0.001, .high = 1e6},
        {"start", "SECONDS", "the scene time of frame 0 (default: 0)", .number = &settings->start_s,
         .high = 1e6},
        {"orbit", "SECONDS", "circle what the camera looks at, once in this much scene time",
         .number = &settings->orbit_s, .low = 0.001, .high = 1e6},
        {"up", "AXIS", "which way is up in a model file: x, y, z, -x, -y or -z", .text = &up},
        {"camera", "N", "which of the scene's cameras to use, from 0", .integer = &settings->camera,
         .high = INT_MAX},
        {"view", "X,Y,Z,X,Y,Z", "the camera's position and its target", .text = &view},
        {"fov", "DEGREES", "the view angle across the picture's height", .number = &settings->view_deg,
         .low = 0.01, .high = 179},
        {"lens", "RADIUS", "the lens radius, for depth of field; 0 for a pinhole",
         .number = &settings->lens_radius, .high = SCENE_MAX_COORDINATE},
        {"focus", "DISTANCE", "how far ahead the lens is sharp", .number = &settings->focus_distance,
         .low = 1e-9, .high = SCENE_MAX_COORDINATE},
        {"device", "NAME", "cpu[:THREADS] or vulkan[:CARD]; repeat to split (default: all GPUs, else cpu)",
         .list = &devices},
        {"threads", "N", "a CPU device's threads (default: the processors, shared among a host's ranks)",
         .integer = &settings->thread_count, .low = 1, .high = MAX_THREADS},
        {"window", NULL, "show the frames live, with fly-through controls", .flag = &settings->window},
        {"exposure", "STOPS", "brighten the window, a .png or a .jpg by this many doublings",
         .number = &settings->exposure_stops, .low = -40, .high = 40},
        {"output", "FILE", "a .png, .jpg, .exr or .pfm of the last frame, or of each if the name has %04d",
         .text = &settings->output},
        {"record", "FILE", "write each frame's cost as CSV, for `part compare`", .text = &settings->record},
        {"record-tiles", "FILE", "write each tile's cost in each frame as CSV",
         .text = &settings->tile_record},
        {"summary", "FILE", "write the speed, the energy and each device's share as JSON",
         .text = &settings->summary},
        {"accumulate", NULL, "hold the camera still, and save the mean of all frames so far",
         .flag = &settings->accumulate},
        {"checkpoint", "FILE", "keep there how far the render has come", .text = &settings->checkpoint},
        {"checkpoint-every", "SECONDS", "the least seconds between checkpoints (default: 5)",
         .number = &settings->checkpoint_every_s, .high = 1e6},
        {"resume", NULL, "go on from the checkpoint, if there is one", .flag = &settings->resume},
        CLUSTER_OPTIONS(settings->cluster),
        {"quiet", NULL, "show no progress", .flag = &settings->quiet},
        {"list-scenes", NULL, "show the built-in scenes", .flag = &settings->list_scenes},
        {"list-devices", NULL, "show what can render", .flag = &settings->list_devices},
        {"version", NULL, "show the version", .flag = &settings->version},
    };
    const command_spec command = {.command = "part-render",
                                  .usage = "[SCENE] [OPTION]...",
                                  .description =
                                      "Path-traces a built-in scene (default: " CATALOG_DEFAULT_SCENE
                                      "), or a LuxCore .cfg or .scn, glTF, GLB, OBJ or PLY file.",
                                  .options = options,
                                  .option_count = COUNT_OF(options),
                                  .max_operands = 1};
    int operand = options_parse(&command, argc, argv, error);
    if (operand < 0) return false;
    settings->scene = operand < argc ? argv[operand] : CATALOG_DEFAULT_SCENE;
    if (!cluster_settings_settle(&settings->cluster, error)) return false;
    settle_defaults(settings);
    return parse_size(size, settings, error) && parse_view(view, settings, error) &&
           parse_up(up, settings, error) && parse_devices(&devices, settings, error) &&
           check_combinations(settings, error);
}

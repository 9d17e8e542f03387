#include "settings.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "common/options.h"
#include "formats/load.h"
#include "render/catalog.h"
#include "render/image.h"
#include "render/pool.h"

#include <string.h>

#define FRAME_MARK "%04d"
enum { MAX_SAMPLES_PER_PIXEL = 65536, MAX_THREADS = 1024, MAX_FRAME_DIGITS = 10 };

static bool parse_side(const char *text, int *side_px) {
    long long value;
    if (!text || !text_to_integer(text, &value) || value < 1 || value > IMAGE_MAX_SIDE_PX) return false;
    *side_px = (int)value;
    return true;
}

static bool parse_size(const char *text, render_settings *settings, part_error *error) {
    char copy[32], *rest = copy;
    if (TEXT_COPY(copy, text) && parse_side(strsep(&rest, "x"), &settings->width_px) &&
        parse_side(rest, &settings->height_px))
        return true;
    return FAIL(error, ERROR_INVALID, "--size takes WIDTHxHEIGHT, each from 1 to %d, not '%s'",
                IMAGE_MAX_SIDE_PX, text);
}

static bool check_devices(const option_list *devices, part_error *error) {
    for (int i = 0; i < devices->count; i++)
        if (strcmp(devices->items[i], "cpu") != 0)
            return FAIL(error, ERROR_UNSUPPORTED, "unknown device '%s'; the only device is cpu",
                        devices->items[i]);
    return true;
}

bool settings_image_path(const render_settings *settings, int frame, char path[PATH_MAX]) {
    const char *name = settings->output;
    if (!name) return false;
    const char *mark = strstr(name, FRAME_MARK);
    if (!mark) return frame == settings->frame_count - 1 && text_format(path, PATH_MAX, "%s", name);
    return text_format(path, PATH_MAX, "%.*s%04d%s", (int)(mark - name), name, frame,
                       mark + strlen(FRAME_MARK));
}

static bool check_images(const render_settings *settings, part_error *error) {
    if (!settings->output) return true;
    if (strlen(settings->output) + MAX_FRAME_DIGITS >= PATH_MAX)
        return FAIL(error, ERROR_INVALID, "the name given to --output is too long");
    char path[PATH_MAX];
    for (int frame = 0; frame < settings->frame_count; frame++)
        if (settings_image_path(settings, frame, path) && !image_check_writable(path, error)) return false;
    return true;
}

/* Streams such as /dev/stdout can take several outputs; a file would keep only the last. */
static bool check_distinct(const char *first, const char *second, part_error *error) {
    return !first || !second || strcmp(first, second) != 0 || text_starts_with(first, "/dev/") ||
           FAIL(error, ERROR_INVALID, "%s is named for two outputs; give each its own file", first);
}

static bool check_outputs(const render_settings *settings, part_error *error) {
    return check_images(settings, error) &&
           (!settings->record || file_check_writable(settings->record, error)) &&
           (!settings->summary || file_check_writable(settings->summary, error)) &&
           check_distinct(settings->output, settings->record, error) &&
           check_distinct(settings->output, settings->summary, error) &&
           check_distinct(settings->record, settings->summary, error);
}

bool settings_parse(int argc, char **argv, render_settings *settings, part_error *error) {
    *settings = (render_settings){.samples_per_pixel = 16,
                                  .frame_count = 1,
                                  .seed = 1,
                                  .fps = 40,
                                  .thread_count = clamp_int(pool_processor_count(), 1, MAX_THREADS)};
    const char *size = "640x360";
    option_list devices = {0};
    const option_spec options[] = {
        {"size", "WxH", "the picture's size in pixels (default 640x360)", .text = &size},
        {"spp", "N", "samples per pixel (default 16)", .integer = &settings->samples_per_pixel, .low = 1,
         .high = MAX_SAMPLES_PER_PIXEL},
        {"frames", "N", "how many frames to render (default 1)", .integer = &settings->frame_count, .low = 1,
         .high = LOAD_MAX_FRAMES},
        {"fps", "N", "frames per second of scene time; it does not pace (default 40)",
         .number = &settings->fps, .low = 0.001, .high = 1e6},
        {"start", "SECONDS", "the scene time of the first frame (default 0)", .number = &settings->start_s,
         .high = 1e6},
        {"seed", "N", "chooses the noise (default 1)", .integer = &settings->seed, .high = INT_MAX},
        {"threads", "N", "worker threads (default: one for each processor)",
         .integer = &settings->thread_count, .low = 1, .high = MAX_THREADS},
        {"device", "NAME", "where to render; the only device is cpu", .list = &devices},
        {"output", "FILE", "a .png or .pfm of the last frame, or of each if the name has " FRAME_MARK,
         .text = &settings->output},
        {"record", "FILE", "write each frame's CPU time and ray count as CSV", .text = &settings->record},
        {"summary", "FILE", "write the frame count and speed as JSON", .text = &settings->summary},
        {"quiet", NULL, "show no progress", .flag = &settings->quiet},
        {"version", NULL, "show the version", .flag = &settings->version},
    };
    const command_spec command = {
        .command = "part-render",
        .usage = "[SCENE] [OPTION]...",
        .description =
            "Path-traces a scene along its camera path. The default scene is " CATALOG_DEFAULT_SCENE ".",
        .options = options,
        .option_count = COUNT_OF(options),
        .max_operands = 1};
    int operand = options_parse(&command, argc, argv, error);
    if (operand < 0) return false;
    settings->scene = operand < argc ? argv[operand] : CATALOG_DEFAULT_SCENE;
    return parse_size(size, settings, error) && check_devices(&devices, error) &&
           check_outputs(settings, error);
}

/* The files that the settings name for writing. */
#include "settings.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <sys/stat.h>

enum { MAX_FRAME_DIGITS = 10 };

void settings_image_path(const render_settings *settings, int frame, char path[PATH_MAX]) {
    const char *name = settings->output, *mark = settings->number_mark;
    if (mark)
        text_format(path, PATH_MAX, "%.*s%0*d%s", (int)(mark - name), name, settings->number_digits, frame,
                    strchr(mark, 'd') + 1);
    else
        text_format(path, PATH_MAX, "%s", name);
}

/* A window's frames have no known end, so only the first is looked at. */
static int images_to_check(const render_settings *settings) {
    return !settings->output                                                   ? 0
           : settings->number_mark && settings->frame_count < SETTINGS_ENDLESS ? settings->frame_count
                                                                               : 1;
}

static bool is_an_image(const render_settings *settings, const char *path) {
    const char *extension = strrchr(path, '.');
    char image[PATH_MAX];
    for (int i = 0; extension && i < images_to_check(settings) && strstr(settings->output, extension); i++) {
        settings_image_path(settings, settings->first_frame + i, image);
        if (file_is_same(image, path)) return true;
    }
    return false;
}

bool settings_overwrites(const render_settings *settings, const char *path) {
    const char *tables[] = {settings->record, settings->tile_record, settings->summary, settings->checkpoint};
    for (int i = 0; i < COUNT_OF(tables); i++)
        if (tables[i] && file_is_same(tables[i], path)) return true;
    return is_an_image(settings, path);
}

/* mpirun passes on standard output, and no other stream. */
static bool check_summary(const render_settings *settings, part_error *error) {
    const char *path = settings->summary;
    bool is_stream = path && (text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/") ||
                              strcmp(path, "/dev/stderr") == 0);
    return !is_stream || settings->cluster.role != ROLE_LAUNCHER ||
           FAIL(error, ERROR_INVALID,
                "ranks cannot write to %s; give --summary a file, or - for standard output", path);
}

static bool check_images(const render_settings *settings, part_error *error) {
    if (settings->output && strlen(settings->output) + MAX_FRAME_DIGITS >= PATH_MAX)
        return FAIL(error, ERROR_INVALID, "the name given to --output is too long");
    char path[PATH_MAX];
    for (int i = 0; i < images_to_check(settings); i++) {
        settings_image_path(settings, settings->first_frame + i, path);
        if (!image_check_writable(path, error)) return false;
    }
    return true;
}

static bool check_checkpoint(const render_settings *settings, part_error *error) {
    const char *path = settings->checkpoint;
    struct stat status;
    if (!path || lstat(path, &status) != 0) return true;
    if (!S_ISREG(status.st_mode))
        return FAIL(error, ERROR_INVALID,
                    "the checkpoint %s must be a plain file, so that it can be replaced whole", path);
    return settings->resume || settings->cluster.restart_count > 0 ||
           FAIL(error, ERROR_INVALID, "%s exists already; add --resume to go on from it, or remove it", path);
}

/* Streams such as /dev/stdout can take several outputs; a file would keep only the last. */
bool settings_check_outputs(const render_settings *settings, part_error *error) {
    const char *outputs[] = {settings->output, settings->record, settings->tile_record, settings->summary,
                             settings->checkpoint};
    const char *key = settings->cluster.key_path;
    if (!check_images(settings, error)) return false;
    for (int i = 1; i < COUNT_OF(outputs); i++) {
        const char *path = outputs[i];
        if (path && !file_check_writable(path, error)) return false;
        for (int j = 0; path && j < i && !text_starts_with(path, "/dev/"); j++)
            if (outputs[j] && (file_is_same(path, outputs[j]) || (j == 0 && is_an_image(settings, path))))
                return FAIL(error, ERROR_INVALID, "%s is named for two outputs; give each its own file",
                            path);
    }
    if (key && settings_overwrites(settings, key))
        return FAIL(error, ERROR_INVALID, "%s is the key; an output would overwrite it", key);
    return check_summary(settings, error) && check_checkpoint(settings, error);
}

static bool is_output(const void *settings, const char *path) { return settings_overwrites(settings, path); }

void settings_remove_drafts(const render_settings *settings) {
    if (settings->output) file_remove_drafts(settings->output, is_output, settings);
    if (settings->checkpoint) file_remove_drafts(settings->checkpoint, is_output, settings);
}

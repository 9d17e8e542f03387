#include "render/load/load.h"

bool load_scene(const char *path, render_scene *scene, const notifier *warnings, part_error *error) {
    (void)scene, (void)warnings;
    return FAIL(error, ERROR_UNSUPPORTED, "%s: this build reads no scene files", path);
}

bool load_sky(const char *path, render_scene *scene, part_error *error) {
    return load_scene(path, scene, NULL, error);
}

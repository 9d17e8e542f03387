#include "render/catalog.h"

#include "base/number.h"
#include "render/courtyard.h"

#include <string.h>

static const struct {
    const char *name;
    void (*build)(render_scene *scene);
} SCENES[] = {{"courtyard", courtyard_build}};

bool catalog_load(const char *name, render_scene *scene, part_error *error) {
    *scene = (render_scene){0};
    for (int i = 0; i < COUNT_OF(SCENES); i++) {
        if (strcmp(name, SCENES[i].name) != 0) continue;
        SCENES[i].build(scene);
        if (!scene->out_of_memory) return true;
        scene_free(scene);
        return FAIL_MEMORY(error);
    }
    error_set(error, ERROR_MISSING, "unknown scene '%.200s'; the scenes are:", name);
    for (int i = 0; i < COUNT_OF(SCENES); i++) error_append(error, "%s %s", i ? "," : "", SCENES[i].name);
    return false;
}

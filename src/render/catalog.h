/* Finds a scene by its name. */
#ifndef PART_RENDER_CATALOG_H
#define PART_RENDER_CATALOG_H

#include "base/error.h"
#include "render/scene.h"

#define CATALOG_DEFAULT_SCENE "courtyard"

/* After success, the caller releases the scene with scene_free. */
bool catalog_load(const char *name, render_scene *scene, part_error *error);

#endif

/* What the catalog lists. Each fills a scene that has been begun. */
#ifndef PART_RENDER_BUILTIN_SCENES_H
#define PART_RENDER_BUILTIN_SCENES_H

#include "render/scene/scene.h"

void courtyard_build(render_scene *scene);

#endif

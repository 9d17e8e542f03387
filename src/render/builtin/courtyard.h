/* The built-in scene: arcades around a pool, with trees and ornaments of glass and metal. */
#ifndef PART_RENDER_COURTYARD_H
#define PART_RENDER_COURTYARD_H

#include "render/scene.h"

void courtyard_build(render_scene *scene);

#endif

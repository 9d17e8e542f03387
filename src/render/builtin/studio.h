/* Light for a scene that brings none. */
#ifndef PART_RENDER_BUILTIN_STUDIO_H
#define PART_RENDER_BUILTIN_STUDIO_H

#include "render/scene/scene.h"

/* Replaces the sky of an unfinished scene with a soft, neutral one that suits any model, whichever way is up.
 */
void studio_light(render_scene *scene);

#endif

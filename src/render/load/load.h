/* Scene files: LuxCore's .cfg and .scn, glTF, GLB, OBJ and PLY. */
#ifndef PART_RENDER_LOAD_LOAD_H
#define PART_RENDER_LOAD_LOAD_H

#include "render/scene/scene.h"

typedef struct {
    const notifier *warnings; /* hears once of each thing that is replaced by a stand-in or left out */
    const notifier *inputs;   /* hears the path of each file that is read */
} load_listeners;

/* Fills a scene that has been begun, and leaves it unfinished. An error names the file at fault and the
 * cause. */
bool load_scene(const char *path, render_scene *scene, load_listeners listeners, part_error *error);

/* Makes a latitude-longitude image the scene's sky, with its top row along the scene's up. */
bool load_sky(const char *path, render_scene *scene, load_listeners listeners, part_error *error);

#endif

/* The built-in scenes, from light to heavy. */
#ifndef PART_RENDER_BUILTIN_CATALOG_H
#define PART_RENDER_BUILTIN_CATALOG_H

#include "render/scene/scene.h"

#define CATALOG_DEFAULT_SCENE "courtyard"

typedef struct {
    const char *name, *description;
    void (*build)(render_scene *scene); /* fills a scene that has been begun, and leaves it unfinished */
} catalog_entry;

/* Ends with an entry whose name is NULL. */
extern const catalog_entry CATALOG[];

#endif

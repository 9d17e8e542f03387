/* `part` never links the renderer; it runs the part-render that lies beside it. */
#ifndef PART_APPS_RENDERER_H
#define PART_APPS_RENDERER_H

#include "base/file.h"

bool renderer_find(char path[PATH_MAX], part_error *error);
/* `words` starts with the renderer's path and ends with NULL. */
bool renderer_run(const char *const *words, part_error *error);

#endif

/* A render by this process alone, under a governor if it has one. */
#ifndef PART_APPS_RENDER_SOLO_H
#define PART_APPS_RENDER_SOLO_H

#include "settings.h"

/* Returns the exit status. */
int solo_render(const render_settings *settings);

#endif

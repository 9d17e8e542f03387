/* Runs this command again under something else: a launcher of ranks, or a governor. `arguments` are the
 * command's own, without its name. Each returns the exit status. */
#ifndef PART_APPS_RENDER_DELEGATE_H
#define PART_APPS_RENDER_DELEGATE_H

#include "settings.h"

int delegate_to_launcher(const render_settings *settings, char *const *arguments);

bool delegate_needs_governor(const render_settings *settings);
int delegate_to_governor(const render_settings *settings, char *const *arguments);

#endif

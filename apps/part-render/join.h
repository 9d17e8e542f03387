/* This process as one rank of a cluster. */
#ifndef PART_APPS_RENDER_JOIN_H
#define PART_APPS_RENDER_JOIN_H

#include "settings.h"

/* Returns the exit status. With a `fault`, it joins only to say so, as the others would otherwise wait for
 * ever. */
int join_cluster(const render_settings *settings, const part_error *fault);

#endif

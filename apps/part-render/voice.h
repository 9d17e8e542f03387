/* Everything that part-render tells its user: on standard error, or through the launcher if there is one. */
#ifndef PART_APPS_RENDER_VOICE_H
#define PART_APPS_RENDER_VOICE_H

#include "cluster_settings.h"

enum { EXIT_USAGE = 2 };

/* The settings outlive the voice. Until this call it is a lone process's. */
void voice_begin(const cluster_settings *cluster);

/* One line, made printable. Any thread may call these. */
void voice_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
extern const notifier LINES, WARNINGS;
/* Returns `status`. */
int voice_complain(const part_error *error, int status);

#endif

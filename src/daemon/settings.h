/* Puts partd's config into force, at the start and on a reload. */
#ifndef PART_DAEMON_SETTINGS_H
#define PART_DAEMON_SETTINGS_H

#include "daemon/hall.h"

/* Reads the file, and lays the command line's values over it. */
bool settings_read(const daemon_options *options, daemon_config *config, part_error *error);
/* Takes the config. On failure the one before stays in force. */
bool settings_adopt(daemon_hall *hall, daemon_config config, part_error *error);
/* Does both without holding up the loop, and logs what came of it. */
void settings_reload(daemon_hall *hall);

#endif

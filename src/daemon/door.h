/* partd's socket, and who is let in through it. */
#ifndef PART_DAEMON_DOOR_H
#define PART_DAEMON_DOOR_H

#include "daemon/hall.h"

/* Fails if another partd is listening there. The socket appears only once it takes connections. */
bool door_open(daemon_hall *hall, part_error *error);
void door_close(daemon_hall *hall);

#endif

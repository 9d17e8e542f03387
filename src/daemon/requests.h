/* The fixed list of what a client may ask. */
#ifndef PART_DAEMON_REQUESTS_H
#define PART_DAEMON_REQUESTS_H

#include "daemon/client.h"

/* A request that is only refused gets a reply. False is for one after which the client must be dropped. */
bool requests_serve(daemon_client *client, const char *line, size_t size, double now_s, part_error *error);

#endif

/* The cards and jobs, for `part top` and the metrics. */
#ifndef PART_DAEMON_STATUS_H
#define PART_DAEMON_STATUS_H

#include "daemon/hall.h"

json_t *status_encode(const daemon_hall *hall, double now_s);
/* The reply to a `status` request. */
void status_send(daemon_client *client, double now_s);

#endif

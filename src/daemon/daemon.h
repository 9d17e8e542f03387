/* partd: sets cards for clients that may not, and keeps them from slowing each other. */
#ifndef PART_DAEMON_DAEMON_H
#define PART_DAEMON_DAEMON_H

#include "base/error.h"

typedef struct {
    const char *config_path;
    bool config_is_optional;
    const char *socket_path, *state;
    double budget_w, max_temperature_c; /* in place of the file's; 0 for no change */
    int metrics_port;                   /* likewise */
    notifier log;                       /* must not block; any thread may call it */
} daemon_options;

/* Serves until a signal asks it to end, and gives every card back. It takes over the process's signals, and
 * is run once in a process. */
bool daemon_serve(const daemon_options *options, part_error *error);

#endif

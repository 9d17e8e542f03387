/* Prometheus text over HTTP. */
#ifndef PART_DAEMON_METRICS_H
#define PART_DAEMON_METRICS_H

#include "formats/json.h"

#include <uv.h>

/* Both are called on the loop's thread. */
typedef struct {
    /* A scrape has come. Returns how long to let the cards be read before answering: 0 if they are open. */
    double (*prepare_s)(void *context);
    /* A new reference to the keys of a `status` reply. */
    json_t *(*status)(void *context);
    void *context;
} metrics_source;

typedef struct metrics_server metrics_server;

/* With no connection open, it causes no wake-ups. */
metrics_server *metrics_start(uv_loop_t *loop, const char *address, int port, metrics_source source,
                              part_error *error);
/* Frees the port at once, and its memory when the loop next runs. Accepts NULL. */
void metrics_stop(metrics_server *server);

#endif

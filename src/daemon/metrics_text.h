/* A status reply in Prometheus's text format. docs/metrics.md lists the metrics. */
#ifndef PART_DAEMON_METRICS_TEXT_H
#define PART_DAEMON_METRICS_TEXT_H

#include "formats/json.h"

/* The caller frees it. NULL if memory runs out. */
char *metrics_text(const json_t *status, size_t *size);

#endif

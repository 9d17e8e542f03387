/* What a cluster's run came to. */
#ifndef PART_APPS_RENDER_CLUSTER_SUMMARY_H
#define PART_APPS_RENDER_CLUSTER_SUMMARY_H

#include "summary.h"

#include "cluster/coordinator.h"

/* Writes and prints it, as the settings ask. */
bool cluster_summary_give(cluster_coordinator *top, const run_summary *summary,
                          const render_settings *settings, part_error *error);

#endif

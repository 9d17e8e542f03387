/* The frame loop on a cluster's coordinator. */
#ifndef PART_APPS_RENDER_CONDUCTOR_H
#define PART_APPS_RENDER_CONDUCTOR_H

#include "stage.h"

#include "cluster/rank.h"

/* The rank is open, and fills the stage as it loads. Ends the other ranks, and returns the exit status. */
int conductor_run(cluster_rank *rank, render_stage *stage, const render_settings *settings);

#endif

/* Where a render stood at the end of a frame. docs/cluster.md describes the file. */
#ifndef PART_CLUSTER_CHECKPOINT_H
#define PART_CLUSTER_CHECKPOINT_H

#include "cluster/post/digest.h"
#include "cluster/share/node.h"
#include "render/image.h"

typedef struct {
    uint64_t hardware; /* as in rank_hello */
    node_model model;
} remembered_node;

/* Starts as all zeros. */
typedef struct {
    digest picture; /* as in rank_kit */
    int frames_done;
    double metered_gain; /* by which the first frame changed the exposure */
    render_image mean;   /* of the frames so far; without pixels unless they accumulate */
    ARRAY(double) tile_rays;
    ARRAY(remembered_node) nodes;
} checkpoint;

void checkpoint_free(checkpoint *saved);

/* Quick, so that the slow writing can go on beside later frames. */
void checkpoint_pack(const checkpoint *saved, packer *to);
/* Replaces the file atomically. */
bool checkpoint_write(packer *packed, const char *path, part_error *error);

/* ERROR_MISSING if there is no such file. Freed even after a failure. */
bool checkpoint_read(const char *path, checkpoint *saved, part_error *error);

#endif

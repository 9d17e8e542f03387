/* Something that renders tiles of one finished scene, which outlives it. */
#ifndef PART_RENDER_DEVICE_H
#define PART_RENDER_DEVICE_H

#include "render/image.h"
#include "render/scene/scene.h"

enum { DEVICE_TEXT_BYTES = 96 };

/* Tiles are numbered row by row from the top left. Those at the right and bottom edges may be cut. */
static inline uint32_t tiles_along(uint32_t side_px) { return (side_px + TILE_SIDE_PX - 1) / TILE_SIDE_PX; }

typedef struct {
    uint64_t rays;
    double seconds; /* a CPU's thread time; a GPU's timestamps, divided among the batch by rays */
} tile_cost;

typedef struct {
    const frame_data *frame;
    const uint32_t *tiles;
    int tile_count;
    render_image *image; /* gets the mean of each pixel's samples */
    tile_cost *costs;    /* indexed by tile number */
} tile_batch;

typedef struct render_device render_device;

/* A back end's own structure begins with this one. */
struct render_device {
    char id[DEVICE_TEXT_BYTES]; /* for the governor: "GPU-<UUID>", a PCI address, or "cpu..." for software */
    char label[DEVICE_TEXT_BYTES]; /* for people */
    int thread_count;              /* how many threads call `draw` at once */
    bool wants_batches;            /* it pays for each call, and is only busy with many tiles at once */

    /* Returns when the tiles are in the image. After a failure, it is only closed. */
    bool (*draw)(render_device *device, const tile_batch *batch, part_error *error);
    void (*close)(render_device *device);
};

#endif

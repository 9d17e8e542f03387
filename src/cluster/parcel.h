/* Finished tiles, packed without loss. The floats' exponents, which hardly vary, are compressed apart from
 * their other bytes, which in a noisy picture hardly compress. */
#ifndef PART_CLUSTER_PARCEL_H
#define PART_CLUSTER_PARCEL_H

#include "cluster/post/pack.h"
#include "render/device.h"

#include <zstd.h>

/* So many fit into a message that MPI sends without waiting for its receiver. */
enum { PARCEL_TILES = 10, PARCEL_VALUES = PARCEL_TILES * TILE_SIDE_PX * TILE_SIDE_PX * 3 };

typedef struct {
    uint32_t round;
    double busy_s; /* how long the sender has been rendering in this round */
    int count;
    uint32_t tiles[PARCEL_TILES];
    uint64_t rays[PARCEL_TILES];
} parcel_label;

/* Starts as all zeros. */
typedef struct {
    ZSTD_CCtx *squeezer;
    ZSTD_DCtx *expander;
    size_t value_count;
    uint8_t planes[sizeof(float) * PARCEL_VALUES];
} parcel_bench;

void parcel_bench_free(parcel_bench *bench);

void parcel_pack(parcel_bench *bench, const parcel_label *label, const render_image *image, packer *to);
/* False unless it is a whole parcel for a picture of this one's size. Its pixels then lie on the bench. */
bool parcel_unpack(parcel_bench *bench, unpacker *from, const render_image *image, parcel_label *label);
/* Puts the parcel's tile `index` from the bench into the picture. */
void parcel_place(const parcel_bench *bench, const parcel_label *label, int index, render_image *image);

/* Between pictures of one size. */
void tile_copy(const render_image *from, uint32_t tile, render_image *to);

#endif

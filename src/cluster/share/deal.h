/* Which rank owes which tile of a frame. It does no I/O and reads no clock.
 *
 * Every rank knows the tiles in the same scattered order, so a rank's work is ranges of places in that order.
 * A tile that has moved may come from either rank, and the first to arrive counts. */
#ifndef PART_CLUSTER_SHARE_DEAL_H
#define PART_CLUSTER_SHARE_DEAL_H

#include "cluster/share/pool.h"
#include "render/split.h"

typedef struct {
    /* Set by the caller, who clears `has_news` on telling the rank. */
    bool can_work, has_news;

    tile_range first_range;
    int left_count;
    double left_cost;
    double speed;                   /* expected at the start */
    double rays, busy_s, stirred_s; /* by its last delivery, and when that or new work came */
} deal_rank;

typedef struct {
    const node_pool *pool;
    deal_rank *ranks;
    int tile_count, left_count;
    double began_s;
    uint32_t *order, *place_of;
    int *owner;   /* by place; -1 once the tile has come */
    double *cost; /* by tile: its rays when it was last rendered */
} tile_deal;

/* Freed even after a failure. */
bool deal_init(tile_deal *deal, const node_pool *pool, const frame_data *shape, part_error *error);
void deal_free(tile_deal *deal);

double deal_rays(const tile_deal *deal);
/* By the pool's shares. Work begins at `began_s`. */
void deal_begin(tile_deal *deal, double began_s);
/* False if the tile has come before. */
bool deal_accept(tile_deal *deal, int rank, uint32_t tile, double rays);
void deal_note_delivery(tile_deal *deal, int rank, double busy_s, double now_s);

/* Gives the tiles of ranks that cannot work to those that can, if there are any. */
void deal_rescue(tile_deal *deal, double now_s);
/* Lets one rank that has run out help the one that is furthest behind, unless that will finish within
 * `in_time_s` of the start. */
void deal_balance(tile_deal *deal, double in_time_s, double now_s);

/* The rank's next range at or after a place; empty if there is none. */
tile_range deal_next_range(const tile_deal *deal, int rank, int from);

#endif

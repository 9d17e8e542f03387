/* Decides which device renders which tile. It has no threads and reads no clock.
 *
 * Each frame, every worker gets a queue of tiles worth its share of the cost that they had in the last frame.
 * Cost is counted in rays, which mean the same on every device, and spread over a worker's tiles by the time
 * that each took. Without given shares they go by speed, and a worker that runs out helps the others. */
#ifndef PART_RENDER_SPLIT_H
#define PART_RENDER_SPLIT_H

#include "render/device.h"

enum { SPLIT_MAX_WORKERS = 16 };

/* A stretch of the split's order of tiles. */
typedef struct {
    int first, end;
} tile_range;

typedef struct {
    int thread_count;
    bool wants_batches, has_failed;

    /* Of the latest frame; the first two are complete after split_end. */
    double share;    /* of its cost */
    double device_s; /* the sum over its tiles */
    double finish_s; /* when its last tile was done, from the frame's start; 0 if it had none */

    tile_range queue;
    double cost_given, cost_in_hand, cost_done, due_s;
    double past_cost, past_s; /* earlier frames, fading */
    double device_s_per_cost;
    uint32_t idle_frames;    /* while balancing, since it was last of real use */
    uint32_t starved_frames; /* in a row, in which its given share was less than a tile */
} split_worker;

/* A GPU's own timestamps; for the CPU, whose threads' times add up to more, the time on the wall. */
static inline double split_busy_s(const split_worker *worker) {
    return worker->wants_batches ? worker->device_s : worker->finish_s;
}

typedef struct {
    split_worker workers[SPLIT_MAX_WORKERS];
    int worker_count, tile_count, tiles_done;
    int chosen_count; /* how many tiles of the order a frame has: all, unless split_choose says so */
    bool is_streamed; /* tiles are sent on as they are finished */
    bool is_balancing;
    uint64_t rays; /* of the latest frame, after split_end */
    uint32_t *order;
    uint32_t *delivered;       /* the first `tiles_done` are the frame's finished tiles, as they came */
    double *cost_before;       /* for each place in the order and one more, the estimates summed up to it */
    tile_cost *measured;       /* by tile; the devices fill it in */
    double *cost;              /* by tile: the estimate during a frame, and what it came to after split_end */
    uint8_t *worker_of;        /* by tile */
    ARRAY(tile_range) orphans; /* left by workers that failed */
} frame_split;

/* The workers' first two fields are set, and the rest of the split is zero. It is freed even after a failure.
 */
bool split_create(frame_split *split, const frame_data *frame, part_error *error);
void split_free(frame_split *split);

/* Fills `order` so that any stretch of it covers the whole picture. */
void split_scatter(uint32_t *order, uint32_t count);
/* Later frames have only these tiles. */
void split_choose(frame_split *split, const uint32_t *tiles, int count);

/* `shares` has one for each worker, of any sum, or is NULL. At least one worker has not failed. */
void split_begin(frame_split *split, const double *shares);
/* The tiles that one of the worker's threads should render next; none if it should rest. Times are from the
 * frame's start. */
tile_range split_claim(frame_split *split, int worker, double now_s);
void split_deliver(frame_split *split, int worker, tile_range tiles, double now_s);
/* The others get these tiles and the rest of its queue, and it never gets another. */
void split_fail(frame_split *split, int worker, tile_range tiles);
/* Learns from the tiles that were delivered, of which there is at least one. */
void split_end(frame_split *split);

#endif

/* Renders one rank's tiles on its devices, under its governor. No call waits for a device, so a rank answers
 * even while one hangs. It draws into a picture of its own, which a late tile of an old frame cannot spoil
 * for anyone. */
#ifndef PART_CLUSTER_HAND_H
#define PART_CLUSTER_HAND_H

#include "cluster/liaison.h"
#include "cluster/parcel.h"
#include "render/team.h"

typedef struct {
    render_image image;
    liaison governor;
    part_error fault; /* set once no device is left */

    render_team *team;
    int tile_count, wanted_count;
    uint32_t *order, *part;
    uint8_t *states; /* by tile */
    uint32_t round;
    frame_data frame;
    double overhead_s, busy_s;
    bool is_released;

    /* The part that the team has, which may be of an earlier round. */
    bool has_part;
    uint32_t part_round, governed_round, reported_round;
    frame_data part_frame;
    int collected_count;
    double part_began_s;
} render_hand;

/* Starts as all zeros, and is closed even after a failure. */
bool hand_open(render_hand *hand, render_device *const *devices, int device_count, const frame_data *shape,
               const notifier *warnings, part_error *error);
/* False, with everything left as it is, if a device does not come back. */
bool hand_close(render_hand *hand);

/* Drops whatever is left of the last round. `frame` is NULL in a round with nothing to render. */
void hand_begin(render_hand *hand, uint32_t round, const frame_data *frame, double overhead_s);
/* New work replaces the old: first drop, then add ranges of places in the scattered order. */
void hand_drop_work(render_hand *hand);
void hand_add_work(render_hand *hand, tile_range places);
/* Both, for the ranges in a letter. */
void hand_unpack_work(render_hand *hand, unpacker *from);
void hand_release(render_hand *hand);

/* Keeps the team at work. True if it has labelled finished tiles, whose pixels stay until the next round. */
bool hand_collect(render_hand *hand, parcel_label *label);
/* Sleeps while the devices work, the shorter the nearer their end. False if they have no work. */
bool hand_wait(render_hand *hand, double longest_s);

static inline bool hand_has_failed(const render_hand *hand) { return hand->fault.kind != ERROR_NONE; }
static inline bool hand_is_stuck(const render_hand *hand) {
    return hand->has_part && hand->part_round != hand->round;
}

#endif

#include "cluster/hand.h"

#include "base/clock.h"
#include "base/number.h"

#include <stdlib.h>

enum { TILE_UNWANTED, TILE_WANTED, TILE_COLLECTED };
static const double SHORTEST_WAIT_S = 0.002, WAIT_OF_TIME_LEFT = 0.3, CLOSING_S = 2;
static const double GATHERED_OF_PART = 0.85;

bool hand_open(render_hand *hand, render_device *const *devices, int device_count, const frame_data *shape,
               const notifier *warnings, part_error *error) {
    hand->team = team_create(devices, device_count, shape, warnings, error);
    if (!hand->team) return false;
    liaison_open(&hand->governor, devices, team_split(hand->team));
    size_t count = hand->tile_count = team_split(hand->team)->tile_count;
    hand->order = calloc(count, sizeof *hand->order);
    hand->part = calloc(count, sizeof *hand->part);
    hand->states = calloc(count, sizeof *hand->states);
    if (!hand->order || !hand->part || !hand->states) return FAIL_MEMORY(error);
    split_scatter(hand->order, (uint32_t)count);
    return image_create(&hand->image, (int)shape->width_px, (int)shape->height_px, error);
}

bool hand_close(render_hand *hand) {
    if (!hand->team) return true;
    liaison_close(&hand->governor);
    if (hand->has_part) {
        team_give_up(hand->team);
        team_wait(hand->team, CLOSING_S);
        if (team_poll(hand->team, NULL).is_drawing) return false;
    }
    team_destroy(hand->team);
    image_free(&hand->image);
    free(hand->order);
    free(hand->part);
    free(hand->states);
    return true;
}

void hand_drop_work(render_hand *hand) {
    for (int tile = 0; tile < hand->tile_count; tile++)
        if (hand->states[tile] == TILE_WANTED) hand->states[tile] = TILE_UNWANTED;
    hand->wanted_count = 0;
    if (hand->has_part) team_give_up(hand->team);
}

void hand_begin(render_hand *hand, uint32_t round, const frame_data *frame, double overhead_s) {
    if (!hand->team) return;
    hand_drop_work(hand);
    memset(hand->states, TILE_UNWANTED, (size_t)hand->tile_count);
    hand->round = round;
    hand->frame = frame ? *frame : (frame_data){0};
    hand->overhead_s = overhead_s;
    hand->busy_s = 0;
    hand->is_released = false;
}

void hand_add_work(render_hand *hand, tile_range places) {
    if ((int)hand->frame.width_px != hand->image.width_px ||
        (int)hand->frame.height_px != hand->image.height_px)
        return;
    for (int place = places.first < 0 ? 0 : places.first; place < places.end && place < hand->tile_count;
         place++) {
        uint8_t *state = &hand->states[hand->order[place]];
        if (*state == TILE_UNWANTED) *state = TILE_WANTED, hand->wanted_count++;
    }
}

void hand_unpack_work(render_hand *hand, unpacker *from) {
    hand_drop_work(hand);
    while (from->left >= sizeof(tile_range)) {
        tile_range places;
        unpack_bytes(from, &places, sizeof places);
        hand_add_work(hand, places);
    }
}

static int compare_tiles(const void *a, const void *b) {
    return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

/* Neighbouring tiles find the scene in the cache. The list's end stays as the coordinator has it, since other
 * ranks take over from there; and several devices need all of it scattered, for their shares. */
static void gather_neighbours(render_hand *hand, int count) {
    if (team_split(hand->team)->worker_count == 1)
        qsort(hand->part, (size_t)(GATHERED_OF_PART * count), sizeof *hand->part, compare_tiles);
}

static void start_part(render_hand *hand) {
    if (hand->has_part || !hand->is_released || hand->wanted_count == 0 || hand_has_failed(hand)) return;
    int count = 0;
    for (int place = 0; place < hand->tile_count; place++)
        if (hand->states[hand->order[place]] == TILE_WANTED) hand->part[count++] = hand->order[place];
    gather_neighbours(hand, count);
    if (hand->governed_round != hand->round)
        liaison_begin_frame(&hand->governor,
                            hand->governed_round + 1 == hand->round ? hand->overhead_s : UNKNOWN);
    hand->governed_round = hand->part_round = hand->round;
    hand->part_frame = hand->frame;
    hand->has_part = true;
    hand->collected_count = 0;
    hand->part_began_s = clock_now_s();
    team_start(hand->team, &(tile_batch){&hand->part_frame, hand->part, count, .image = &hand->image},
               liaison_shares(&hand->governor));
}

void hand_release(render_hand *hand) {
    hand->is_released = true;
    start_part(hand);
}

/* The governor hears of a frame as soon as the rank runs out, and not of help that it gives later. */
static void end_part(render_hand *hand) {
    const frame_split *split = team_split(hand->team);
    bool is_old = hand_is_stuck(hand);
    hand->has_part = false;
    if (!is_old) hand->busy_s += clock_now_s() - hand->part_began_s;
    bool is_in_frame = hand->reported_round != hand->part_round;
    if (hand->collected_count > 0) liaison_add_work(&hand->governor, split, is_in_frame);
    if (!is_in_frame || (!is_old && hand->wanted_count > 0)) return;
    hand->reported_round = hand->part_round;
    liaison_end_frame(&hand->governor, split);
}

bool hand_collect(render_hand *hand, parcel_label *label) {
    start_part(hand);
    if (!hand->has_part) return false;
    const frame_split *split = team_split(hand->team);
    team_progress progress = team_poll(hand->team, &hand->fault);
    *label = (parcel_label){hand->round, hand->busy_s + clock_now_s() - hand->part_began_s, .count = 0};
    if (hand_is_stuck(hand)) hand->collected_count = progress.tiles_done;
    for (; hand->collected_count < progress.tiles_done && label->count < PARCEL_TILES; label->count++) {
        uint32_t tile = label->tiles[label->count] = split->delivered[hand->collected_count++];
        label->rays[label->count] = split->measured[tile].rays;
        hand->wanted_count -= hand->states[tile] == TILE_WANTED;
        hand->states[tile] = TILE_COLLECTED;
    }
    if (!progress.is_drawing && hand->collected_count == progress.tiles_done) end_part(hand);
    start_part(hand);
    return label->count > 0;
}

/* Each waking takes a core from a thread that renders, so it waits for a full parcel until near the end. */
bool hand_wait(render_hand *hand, double longest_s) {
    if (!hand->has_part || !hand->is_released) return false;
    double drawing_s = clock_now_s() - hand->part_began_s;
    double tile_s = hand->collected_count > 0 ? drawing_s / hand->collected_count : 0;
    double wait_s = fmin(PARCEL_TILES, WAIT_OF_TIME_LEFT * hand->wanted_count) * tile_s;
    team_wait(hand->team, fmax(SHORTEST_WAIT_S, fmin(wait_s, longest_s)));
    return true;
}

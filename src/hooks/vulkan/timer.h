/* Adds up one device's batches into frames. For one thread at a time. */
#ifndef PART_HOOKS_VULKAN_TIMER_H
#define PART_HOOKS_VULKAN_TIMER_H

#include "client/presenter.h"
#include "hooks/vulkan/stamps.h"

typedef struct {
    uint64_t number;     /* the presenter's */
    uint64_t first, end; /* its batches */
    bool whole;          /* none of its batches went untimed */
} timed_frame;

typedef struct {
    const next_device *next;
    card_traits card;
    stamp_set stamps[MAX_FAMILIES];
    /* Batches are numbered as they come, and each has the slot that its number gives. */
    stamp_pair *pairs[STAMP_SLOTS]; /* NULL for a batch that the driver refused */
    uint64_t oldest_batch;          /* that may be in flight or unread */
    timed_frame open;               /* nothing is timed unless it is whole */
    timed_frame closed[PRESENTER_WAITING_FRAMES];
    uint64_t closed_count, reported_count;
    tick_span previous[STAMP_SLOTS], scratch[2 * STAMP_SLOTS];
    size_t previous_count;
} frame_timer;

/* The commands to put around a batch, and its slot; or NULL if it is to be left alone. */
const stamp_pair *timer_add_batch(frame_timer *timer, uint32_t family, uint32_t *slot);
/* For a batch that never reached the GPU, or whose result has been read. */
void timer_release_batch(frame_timer *timer, uint32_t slot);
/* The frame in progress gets no GPU time, and nothing is timed until it is closed. */
void timer_give_up_frame(frame_timer *timer);
void timer_close_frame(frame_timer *timer, uint64_t number);
/* Tells the presenter of the frames that the GPU has finished. It never waits. */
void timer_report(frame_timer *timer);
void timer_destroy(frame_timer *timer);

#endif

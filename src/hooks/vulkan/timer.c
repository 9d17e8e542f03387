#include "hooks/vulkan/timer.h"

#include <string.h>

static bool has_family(uint32_t families, uint32_t family) {
    return family < MAX_FAMILIES && families >> family & 1;
}

void timer_give_up_frame(frame_timer *timer) { timer->open.whole = false; }

const stamp_pair *timer_add_batch(frame_timer *timer, uint32_t family, uint32_t *slot) {
    if (!timer->open.whole || !has_family(timer->card.working_families, family)) return NULL;
    *slot = (uint32_t)(timer->open.end % STAMP_SLOTS);
    stamp_pair *pair = NULL;
    if (has_family(timer->card.timed_families, family) && timer->open.end - timer->oldest_batch < STAMP_SLOTS)
        pair = stamps_take(&timer->stamps[family], timer->next, &timer->card, family);
    if (!pair) {
        timer_give_up_frame(timer);
        return NULL;
    }
    timer->pairs[*slot] = pair;
    timer->open.end++;
    return pair;
}

void timer_release_batch(frame_timer *timer, uint32_t slot) {
    stamp_pair *pair = timer->pairs[slot];
    if (pair) stamps_give_back(&timer->stamps[pair->family], pair);
    timer->pairs[slot] = NULL;
}

void timer_close_frame(frame_timer *timer, uint64_t number) {
    /* By now the presenter has stopped waiting for the oldest. */
    if (timer->closed_count - timer->reported_count == PRESENTER_WAITING_FRAMES) timer->reported_count++;
    timer->open.number = number;
    timer->closed[timer->closed_count++ % PRESENTER_WAITING_FRAMES] = timer->open;
    timer->open = (timed_frame){.first = timer->open.end, .end = timer->open.end, .whole = true};
}

/* The first batch from `first` on that the GPU has not finished, or `end`. */
static uint64_t finished_until(const frame_timer *timer, uint64_t first, uint64_t end) {
    for (; first < end; first++) {
        const stamp_pair *pair = timer->pairs[first % STAMP_SLOTS];
        if (pair && !atomic_load(&pair->result->done)) break;
    }
    return first;
}

/* What the frame adds to the one before, which it may overlap on another queue. */
static double busy_s(frame_timer *timer, const timed_frame *frame) {
    tick_span *spans = timer->scratch;
    size_t earlier = timer->previous_count, count = 0;
    memcpy(spans, timer->previous, earlier * sizeof *spans);
    uint64_t counted = busy_ticks(spans, earlier, timer->card.tick_bits);
    memcpy(spans, timer->previous, earlier * sizeof *spans);
    for (uint64_t batch = frame->first; batch < frame->end; batch++) {
        const stamp_pair *pair = timer->pairs[batch % STAMP_SLOTS];
        if (pair) timer->previous[count++] = pair->result->ticks;
    }
    memcpy(spans + earlier, timer->previous, count * sizeof *spans);
    timer->previous_count = count;
    uint64_t both = busy_ticks(spans, earlier + count, timer->card.tick_bits);
    return both > counted ? (double)(both - counted) * timer->card.tick_s : 0;
}

void timer_report(frame_timer *timer) {
    uint64_t needed_from = timer->open.first;
    for (; timer->reported_count < timer->closed_count; timer->reported_count++) {
        const timed_frame *frame = &timer->closed[timer->reported_count % PRESENTER_WAITING_FRAMES];
        if (frame->whole && finished_until(timer, frame->first, frame->end) < frame->end) {
            needed_from = frame->first;
            break;
        }
        const char *name = timer->card.name[0] ? timer->card.name : NULL;
        /* A frame with no batches was drawn elsewhere: by another device, or through another API. */
        bool timed = frame->whole && frame->end > frame->first;
        presenter_gpu_time(frame->number, name, timed ? busy_s(timer, frame) : -1);
    }
    uint64_t finished = finished_until(timer, timer->oldest_batch, needed_from);
    while (timer->oldest_batch < finished) timer_release_batch(timer, timer->oldest_batch++ % STAMP_SLOTS);
}

void timer_destroy(frame_timer *timer) {
    /* The program may have waited only for its own commands, or not at all. */
    if (timer->open.end > 0) timer->next->vkDeviceWaitIdle(timer->next->handle);
    timer_report(timer);
    for (int family = 0; family < MAX_FAMILIES; family++) stamps_destroy(&timer->stamps[family], timer->next);
}

/* How long a GPU was busy, from the timestamps around its batches of work. */
#ifndef PART_HOOKS_VULKAN_BUSY_TIME_H
#define PART_HOOKS_VULKAN_BUSY_TIME_H

#include <stdint.h>
#include <stdlib.h>

typedef struct {
    uint64_t begin, end;
} tick_span;

static inline int compare_spans(const void *a, const void *b) {
    uint64_t first = ((const tick_span *)a)->begin, second = ((const tick_span *)b)->begin;
    return (first > second) - (first < second);
}

/* The ticks that at least one span covers, on a counter of `bits` bits. The spans are overwritten. */
static inline uint64_t busy_ticks(tick_span *spans, size_t count, uint32_t bits) {
    if (count == 0) return 0;
    /* The first span is moved to the middle of the counter's range, so that a wrap falls outside them all. */
    uint64_t mask = UINT64_MAX >> (64 - bits), shift = mask / 2 - spans[0].begin;
    for (size_t i = 0; i < count; i++)
        spans[i] = (tick_span){(spans[i].begin + shift) & mask, (spans[i].end + shift) & mask};
    qsort(spans, count, sizeof *spans, compare_spans);
    uint64_t busy = 0, reached = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t from = spans[i].begin > reached ? spans[i].begin : reached;
        if (spans[i].end <= from) continue;
        busy += spans[i].end - from;
        reached = spans[i].end;
    }
    return busy;
}

#endif

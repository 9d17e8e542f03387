/* Pairs of command buffers that take timestamps before and after a batch. The GPU copies them into mapped
 * memory, since asking the driver for a query's result makes some drivers wait. For one thread at a time. */
#ifndef PART_HOOKS_VULKAN_STAMPS_H
#define PART_HOOKS_VULKAN_STAMPS_H

#include "hooks/vulkan/busy_time.h"
#include "hooks/vulkan/card.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { STAMP_SLOTS = 512 };

typedef struct {
    _Alignas(32) tick_span ticks;
    _Atomic uint32_t done;
} stamp_result;

typedef struct stamp_pair {
    VkCommandBuffer before, after;
    stamp_result *result;
    uint32_t family;
    struct stamp_pair *next_spare;
} stamp_pair;

/* Each queue family has its own, so that nothing passes between families. */
typedef struct {
    bool failed;
    VkCommandPool commands;
    VkQueryPool queries;
    VkBuffer buffer;
    VkDeviceMemory memory;
    stamp_result *results;
    stamp_pair pairs[STAMP_SLOTS], *spare;
    uint32_t pair_count;
} stamp_set;

/* The pair that was given back last, so that a program needs few and they stay in the processor's caches; or
 * else a new one. NULL if all are taken, or the driver refuses. */
stamp_pair *stamps_take(stamp_set *set, const next_device *next, const card_traits *card, uint32_t family);
/* For a pair whose result is there, or that never reached the GPU. */
void stamps_give_back(stamp_set *set, stamp_pair *pair);
void stamps_destroy(stamp_set *set, const next_device *next);

#endif

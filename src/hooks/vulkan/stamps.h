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
    VkCommandBuffer before, after;
} stamp_pair;

typedef struct {
    _Alignas(32) tick_span ticks;
    _Atomic uint32_t done;
} stamp_result;

/* Each queue family has its own, so that nothing passes between families. */
typedef struct {
    bool failed;
    VkCommandPool commands;
    VkQueryPool queries;
    VkBuffer buffer;
    VkDeviceMemory memory;
    stamp_result *results;
    stamp_pair pairs[STAMP_SLOTS];
} stamp_set;

/* Readies a slot that is not in flight, and makes whatever it still lacks. NULL if the driver refuses. */
const stamp_pair *stamps_arm(stamp_set *set, const next_device *next, const card_traits *card,
                             uint32_t family, uint32_t slot);
void stamps_destroy(stamp_set *set, const next_device *next);

#endif

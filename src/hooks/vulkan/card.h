/* What the layer needs to know of a physical device. */
#ifndef PART_HOOKS_VULKAN_CARD_H
#define PART_HOOKS_VULKAN_CARD_H

#include "hooks/vulkan/next.h"

enum { MAX_FAMILIES = 16 };

typedef struct {
    char name[40]; /* for presenter_gpu_time; empty if the driver does not say */
    double tick_s;
    uint32_t tick_bits;
    /* Bit masks. Transfer and video queues cannot reset queries, so they are in neither set of families. */
    uint32_t working_families, timed_families, coherent_memory_types, cached_memory_types;
} card_traits;

card_traits card_examine(const next_instance *instance, VkPhysicalDevice card);

#endif

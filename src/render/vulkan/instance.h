/* What a vulkan_system keeps to itself. */
#ifndef PART_RENDER_VULKAN_INSTANCE_H
#define PART_RENDER_VULKAN_INSTANCE_H

#include "render/vulkan/adapter.h"

#include <stdatomic.h>

typedef struct vulkan_instance {
    VkInstance handle;
    VkDebugUtilsMessengerEXT messenger;
    vulkan_adapter adapters[VULKAN_MAX_CARDS];
    atomic_bool has_hung_device; /* which was never destroyed, so the instance may not be either */
} vulkan_instance;

#endif

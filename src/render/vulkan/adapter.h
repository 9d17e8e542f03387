/* What one driver says about one card. */
#ifndef PART_RENDER_VULKAN_ADAPTER_H
#define PART_RENDER_VULKAN_ADAPTER_H

#include "render/vulkan/vulkan.h"

#include <vulkan/vulkan.h>

enum { NEEDED_EXTENSION_COUNT = 3 };
extern const char *const NEEDED_EXTENSIONS[NEEDED_EXTENSION_COUNT];

typedef struct {
    VkPhysicalDevice handle;
    vulkan_card card; /* its id is "" if the governor could not know it */
    uint8_t uuid[VK_UUID_SIZE];

    /* The rest is set only if the card lacks nothing. */
    uint32_t queue_family;
    uint64_t timestamp_mask;
    double timestamp_period_s;
    VkPhysicalDeviceMemoryProperties memory;
    uint32_t local_heap;
    bool tells_budget;
    VkDeviceSize max_buffer_bytes;
    VkPhysicalDeviceRayTracingPipelinePropertiesKHR tracing;
    VkPhysicalDeviceAccelerationStructurePropertiesKHR building;
} vulkan_adapter;

/* The features that rendering needs, as a chain that begins at `all`. */
typedef struct {
    VkPhysicalDeviceFeatures2 all;
    VkPhysicalDeviceVulkan12Features core;
    VkPhysicalDeviceAccelerationStructureFeaturesKHR building;
    VkPhysicalDeviceRayTracingPipelineFeaturesKHR tracing;
} needed_features;

void needed_features_fill(needed_features *features);

void adapter_describe(vulkan_adapter *adapter, VkPhysicalDevice handle);
bool adapters_are_one_card(const vulkan_adapter *a, const vulkan_adapter *b);
/* How much more of the card's own memory this process may take now. */
VkDeviceSize adapter_free_bytes(const vulkan_adapter *adapter);

#endif

/* What the layer keeps for each of the program's devices. */
#ifndef PART_HOOKS_VULKAN_DEVICE_H
#define PART_HOOKS_VULKAN_DEVICE_H

#include "hooks/vulkan/timer.h"

#include <pthread.h>

enum { MAX_QUEUES = 64, MAX_SWAPCHAINS = 64 };

typedef struct {
    VkQueue handle;
    uint32_t family;
} queue_record;

typedef struct {
    VkSwapchainKHR handle;
    uint64_t surface, area_px; /* a surface outlasts the swapchains that resizing replaces */
} swapchain_record;

typedef struct {
    next_device next;
    pthread_mutex_t lock; /* for all below; never held while the driver submits or presents */
    queue_record queues[MAX_QUEUES];
    swapchain_record swapchains[MAX_SWAPCHAINS];
    int queue_count, swapchain_count;
    uint64_t main_surface;
    frame_timer timer;
} layer_device;

/* From the device's handle, or one of its queues'. */
layer_device *device_of(const void *handle);

#define DECLARE_WRAPPER(name) __typeof__(*(PFN_##name)NULL) layer_##name;
WRAPPED_FUNCTIONS(DECLARE_WRAPPER)

#endif

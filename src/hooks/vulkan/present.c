/* Follows the program's swapchains, and ends a frame at each present of the main one. */
#include "base/clock.h"
#include "hooks/vulkan/device.h"

static swapchain_record *find_swapchain(layer_device *device, VkSwapchainKHR handle) {
    for (int i = 0; i < device->swapchain_count; i++)
        if (device->swapchains[i].handle == handle) return &device->swapchains[i];
    return NULL;
}

VKAPI_ATTR VkResult VKAPI_CALL layer_vkCreateSwapchainKHR(VkDevice handle,
                                                          const VkSwapchainCreateInfoKHR *info,
                                                          const VkAllocationCallbacks *allocator,
                                                          VkSwapchainKHR *swapchain) {
    layer_device *device = device_of(handle);
    VkResult result = device->next.vkCreateSwapchainKHR(handle, info, allocator, swapchain);
    pthread_mutex_lock(&device->lock);
    if (result == VK_SUCCESS && device->swapchain_count < MAX_SWAPCHAINS)
        device->swapchains[device->swapchain_count++] =
            (swapchain_record){*swapchain, (uint64_t)info->surface,
                               (uint64_t)info->imageExtent.width * info->imageExtent.height};
    pthread_mutex_unlock(&device->lock);
    return result;
}

static void forget_swapchain(layer_device *device, swapchain_record *record) {
    uint64_t surface = record->surface;
    *record = device->swapchains[--device->swapchain_count];
    for (int i = 0; i < device->swapchain_count; i++)
        if (device->swapchains[i].surface == surface) return;
    presenter_forget(surface);
}

VKAPI_ATTR void VKAPI_CALL layer_vkDestroySwapchainKHR(VkDevice handle, VkSwapchainKHR swapchain,
                                                       const VkAllocationCallbacks *allocator) {
    layer_device *device = device_of(handle);
    pthread_mutex_lock(&device->lock);
    swapchain_record *record = find_swapchain(device, swapchain);
    if (record) forget_swapchain(device, record);
    pthread_mutex_unlock(&device->lock);
    device->next.vkDestroySwapchainKHR(handle, swapchain, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_vkAcquireNextImageKHR(VkDevice handle, VkSwapchainKHR swapchain,
                                                           uint64_t timeout_ns, VkSemaphore semaphore,
                                                           VkFence fence, uint32_t *image) {
    double start_s = clock_now_s();
    VkResult result =
        device_of(handle)->next.vkAcquireNextImageKHR(handle, swapchain, timeout_ns, semaphore, fence, image);
    presenter_waited(clock_now_s() - start_s);
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL layer_vkAcquireNextImage2KHR(VkDevice handle,
                                                            const VkAcquireNextImageInfoKHR *info,
                                                            uint32_t *image) {
    double start_s = clock_now_s();
    VkResult result = device_of(handle)->next.vkAcquireNextImage2KHR(handle, info, image);
    presenter_waited(clock_now_s() - start_s);
    return result;
}

/* Swapchains that are presented together make one frame, which goes by the largest. */
static swapchain_record choose_swapchain(layer_device *device, const VkPresentInfoKHR *info) {
    swapchain_record chosen = {.surface = (uintptr_t)device}; /* for one that there was no room to record */
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        const swapchain_record *record = find_swapchain(device, info->pSwapchains[i]);
        if (record && record->area_px > chosen.area_px) chosen = *record;
    }
    return chosen;
}

static uint64_t end_frame(layer_device *device, const VkPresentInfoKHR *info) {
    pthread_mutex_lock(&device->lock);
    swapchain_record shown = choose_swapchain(device, info);
    uint64_t frame = presenter_before(shown.surface, shown.area_px, true);
    if (frame) {
        device->main_surface = shown.surface;
        timer_close_frame(&device->timer, frame);
    } else if (shown.surface == device->main_surface) {
        timer_give_up_frame(&device->timer);
    }
    pthread_mutex_unlock(&device->lock);
    return frame;
}

static void report_times(layer_device *device) {
    pthread_mutex_lock(&device->lock);
    timer_report(&device->timer);
    pthread_mutex_unlock(&device->lock);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_vkQueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info) {
    layer_device *device = device_of(queue);
    uint64_t frame = end_frame(device, info);
    VkResult result = device->next.vkQueuePresentKHR(queue, info);
    if (!frame) return result;
    report_times(device);
    presenter_after(frame);
    report_times(device);
    return result;
}

/* Puts timestamps around each batch that the program submits. They go into the batch itself, so the program's
 * own fences and semaphores cover them, and the driver gets no more submissions than before. */
#include "hooks/vulkan/device.h"

#include <string.h>

static void remember_queue(layer_device *device, VkQueue queue, uint32_t family) {
    pthread_mutex_lock(&device->lock);
    int i = 0;
    while (i < device->queue_count && device->queues[i].handle != queue) i++;
    if (queue && i == device->queue_count && i < MAX_QUEUES)
        device->queues[device->queue_count++] = (queue_record){queue, family};
    pthread_mutex_unlock(&device->lock);
}

VKAPI_ATTR void VKAPI_CALL layer_vkGetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index,
                                                  VkQueue *queue) {
    layer_device *device = device_of(handle);
    device->next.vkGetDeviceQueue(handle, family, index, queue);
    remember_queue(device, *queue, family);
}

VKAPI_ATTR void VKAPI_CALL layer_vkGetDeviceQueue2(VkDevice handle, const VkDeviceQueueInfo2 *info,
                                                   VkQueue *queue) {
    layer_device *device = device_of(handle);
    device->next.vkGetDeviceQueue2(handle, info, queue);
    remember_queue(device, *queue, info->queueFamilyIndex);
}

/* A copy of one call's batches, with room for their longer lists of commands. */
typedef struct {
    layer_device *device;
    uint32_t family;
    void *batches, *commands;
    uint32_t *slots, slot_count;
} submission;

/* On success the device is locked. */
static bool begin_submission(submission *copy, VkQueue queue, const void *batches, size_t count,
                             size_t batch_bytes, size_t command_bytes) {
    layer_device *device = copy->device;
    if (count == 0) return false;
    pthread_mutex_lock(&device->lock);
    const queue_record *record = device->queues, *end = record + device->queue_count;
    while (record < end && record->handle != queue) record++;
    if (record < end && device->timer.open.whole)
        copy->batches = malloc(count * batch_bytes + command_bytes + count * sizeof *copy->slots);
    if (!copy->batches) {
        timer_give_up_frame(&device->timer);
        pthread_mutex_unlock(&device->lock);
        return false;
    }
    memcpy(copy->batches, batches, count * batch_bytes);
    copy->family = record->family;
    copy->commands = (char *)copy->batches + count * batch_bytes;
    copy->slots = (void *)((char *)copy->commands + command_bytes);
    return true;
}

static const stamp_pair *add_batch(submission *copy, uint32_t command_count, bool may_grow) {
    if (command_count == 0) return NULL;
    if (!may_grow) timer_give_up_frame(&copy->device->timer);
    const stamp_pair *pair =
        timer_add_batch(&copy->device->timer, copy->family, &copy->slots[copy->slot_count]);
    copy->slot_count += pair != NULL;
    return pair;
}

static VkResult end_submission(submission *copy, VkResult result) {
    if (result != VK_SUCCESS) {
        pthread_mutex_lock(&copy->device->lock);
        for (uint32_t i = 0; i < copy->slot_count; i++)
            timer_release_batch(&copy->device->timer, copy->slots[i]);
        pthread_mutex_unlock(&copy->device->lock);
    }
    free(copy->batches);
    return result;
}

/* A protected batch takes only protected commands, and a device group's has a mask for each of its own. */
static bool may_grow(const VkSubmitInfo *batch) {
    const VkProtectedSubmitInfo *protection =
        find_in_chain(batch->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
    return !(protection && protection->protectedSubmit) &&
           !find_in_chain(batch->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                                                   VkFence fence) {
    submission copy = {.device = device_of(queue)};
    PFN_vkQueueSubmit submit = copy.device->next.vkQueueSubmit;
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++) total += batches[i].commandBufferCount + 2;
    if (!begin_submission(&copy, queue, batches, count, sizeof *batches, total * sizeof(VkCommandBuffer)))
        return submit(queue, count, batches, fence);
    VkCommandBuffer *commands = copy.commands;
    for (VkSubmitInfo *batch = copy.batches, *end = batch + count; batch < end; batch++) {
        uint32_t own = batch->commandBufferCount;
        const stamp_pair *pair = add_batch(&copy, own, may_grow(batch));
        if (!pair) continue;
        commands[0] = pair->before;
        memcpy(commands + 1, batch->pCommandBuffers, own * sizeof(VkCommandBuffer));
        commands[own + 1] = pair->after;
        batch->pCommandBuffers = commands;
        batch->commandBufferCount = own + 2;
        commands += own + 2;
    }
    pthread_mutex_unlock(&copy.device->lock);
    return end_submission(&copy, submit(queue, count, copy.batches, fence));
}

static VkCommandBufferSubmitInfo listed(VkCommandBuffer commands) {
    return (VkCommandBufferSubmitInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                       .commandBuffer = commands};
}

static VkResult submit2(layer_device *device, PFN_vkQueueSubmit2 submit, VkQueue queue, uint32_t count,
                        const VkSubmitInfo2 *batches, VkFence fence) {
    submission copy = {.device = device};
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++) total += batches[i].commandBufferInfoCount + 2;
    if (!begin_submission(&copy, queue, batches, count, sizeof *batches,
                          total * sizeof(VkCommandBufferSubmitInfo)))
        return submit(queue, count, batches, fence);
    VkCommandBufferSubmitInfo *commands = copy.commands;
    for (VkSubmitInfo2 *batch = copy.batches, *end = batch + count; batch < end; batch++) {
        uint32_t own = batch->commandBufferInfoCount;
        const stamp_pair *pair = add_batch(&copy, own, !(batch->flags & VK_SUBMIT_PROTECTED_BIT));
        if (!pair) continue;
        commands[0] = listed(pair->before);
        memcpy(commands + 1, batch->pCommandBufferInfos, own * sizeof *commands);
        commands[own + 1] = listed(pair->after);
        batch->pCommandBufferInfos = commands;
        batch->commandBufferInfoCount = own + 2;
        commands += own + 2;
    }
    pthread_mutex_unlock(&device->lock);
    return end_submission(&copy, submit(queue, count, copy.batches, fence));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_vkQueueSubmit2(VkQueue queue, uint32_t count,
                                                    const VkSubmitInfo2 *batches, VkFence fence) {
    layer_device *device = device_of(queue);
    return submit2(device, device->next.vkQueueSubmit2, queue, count, batches, fence);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_vkQueueSubmit2KHR(VkQueue queue, uint32_t count,
                                                       const VkSubmitInfo2 *batches, VkFence fence) {
    layer_device *device = device_of(queue);
    return submit2(device, device->next.vkQueueSubmit2KHR, queue, count, batches, fence);
}

#include "render/vulkan/context.h"

#include "base/clock.h"
#include "base/number.h"

static const double SETTLE_LIMIT_S = 1;
static const double SHORTEST_NAP_S = 50e-6, LONGEST_NAP_S = 5e-3, NAP_FRACTION = 1.0 / 32;

static bool create_device(vulkan_context *context, part_error *error) {
    const vulkan_adapter *adapter = context->adapter;
    needed_features features;
    needed_features_fill(&features);
    const char *extensions[NEEDED_EXTENSION_COUNT + 1];
    memcpy(extensions, NEEDED_EXTENSIONS, sizeof NEEDED_EXTENSIONS);
    extensions[NEEDED_EXTENSION_COUNT] = VK_EXT_MEMORY_BUDGET_EXTENSION_NAME;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = adapter->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){0.5F}};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &features.all,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = NEEDED_EXTENSION_COUNT + adapter->tells_budget,
                               .ppEnabledExtensionNames = extensions};
    VkDevice device;
    if (!vulkan_check(vkCreateDevice(adapter->handle, &info, NULL, &device), "open the card", error))
        return false;
    context->device = device;
    vkGetDeviceQueue(device, adapter->queue_family, 0, &context->queue);
#define LOAD(name) context->name = (PFN_##name)vkGetDeviceProcAddr(device, #name);
    EXTENSION_FUNCTIONS(LOAD)
    return true;
}

static bool create_submissions(vulkan_context *context, part_error *error) {
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT |
                                             VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = context->adapter->queue_family};
    VkResult result = vkCreateCommandPool(context->device, &pool, NULL, &context->pool);
    VkCommandBufferAllocateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = context->pool,
                                            .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                            .commandBufferCount = 1};
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    for (int i = 0; i < SUBMISSION_COUNT && result == VK_SUCCESS; i++) {
        submission *work = &context->submissions[i];
        result = vkAllocateCommandBuffers(context->device, &commands, &work->commands);
        if (result == VK_SUCCESS) result = vkCreateFence(context->device, &fence, NULL, &work->fence);
    }
    return vulkan_check(result, "create command buffers", error);
}

bool context_open(vulkan_context *context, const vulkan_adapter *adapter, part_error *error) {
    *context = (vulkan_context){.adapter = adapter};
    return create_device(context, error) && create_submissions(context, error);
}

bool context_settle(vulkan_context *context) {
    for (int i = 0; i < SUBMISSION_COUNT; i++) {
        submission_wait(context, &context->submissions[i], SETTLE_LIMIT_S, NULL);
        if (context->submissions[i].is_pending) return false;
    }
    return true;
}

void context_close(vulkan_context *context) {
    if (!context->device) return;
    for (int i = 0; i < SUBMISSION_COUNT; i++)
        vkDestroyFence(context->device, context->submissions[i].fence, NULL);
    vkDestroyCommandPool(context->device, context->pool, NULL);
    vkDestroyDevice(context->device, NULL);
}

bool submission_begin(submission *work, part_error *error) {
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    return vulkan_check(vkBeginCommandBuffer(work->commands, &info), "record commands", error);
}

bool submission_send(const vulkan_context *context, submission *work, part_error *error) {
    VkResult result = vkEndCommandBuffer(work->commands);
    if (result == VK_SUCCESS) result = vkResetFences(context->device, 1, &work->fence);
    if (result == VK_SUCCESS) {
        VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .commandBufferCount = 1,
                             .pCommandBuffers = &work->commands};
        result = vkQueueSubmit(context->queue, 1, &info, work->fence);
    }
    work->is_pending = result == VK_SUCCESS;
    return vulkan_check(result, "submit work", error);
}

/* A driver is free to spin while it waits, and a spinning core would eat much of what PART saves. The
 * naps are added up, rather than the clock read, so that the time for which a job is stopped is no hang. */
bool submission_wait(const vulkan_context *context, submission *work, double limit_s, part_error *error) {
    for (double waited_s = 0; work->is_pending;) {
        /* Unlike vkGetFenceStatus, this makes Mesa ask whether a reset has dropped the work. */
        VkResult result = vkWaitForFences(context->device, 1, &work->fence, VK_TRUE, 0);
        work->is_pending = result != VK_SUCCESS && result != VK_ERROR_DEVICE_LOST;
        if (result != VK_TIMEOUT) return vulkan_check(result, "finish work", error);
        if (waited_s >= limit_s)
            return FAIL(error, ERROR_LOST, "the device has not answered for %g s", limit_s);
        double nap_s = clamp(waited_s * NAP_FRACTION, SHORTEST_NAP_S, LONGEST_NAP_S);
        clock_sleep(nap_s);
        waited_s += nap_s;
    }
    return true;
}

VkCommandBuffer setup_begin(vulkan_context *context, part_error *error) {
    return submission_begin(context->submissions, error) ? context->submissions->commands : NULL;
}

bool setup_run(vulkan_context *context, part_error *error) {
    submission *work = context->submissions;
    record_barrier(work->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT,
                   VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                   VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
    return submission_send(context, work, error) && submission_wait(context, work, SETUP_LIMIT_S, error);
}

void record_barrier(VkCommandBuffer commands, VkPipelineStageFlags earlier, VkAccessFlags writes,
                    VkPipelineStageFlags later, VkAccessFlags uses) {
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = writes, .dstAccessMask = uses};
    vkCmdPipelineBarrier(commands, earlier, later, 0, 1, &barrier, 0, NULL, 0, NULL);
}

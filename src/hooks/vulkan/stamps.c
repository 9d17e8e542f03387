#include "hooks/vulkan/stamps.h"

#include <strings.h>

/* A failed call leaves its handle undefined, so each is kept only on success. */
static bool create_pools(stamp_set *set, const next_device *next, uint32_t family) {
    VkCommandPoolCreateInfo commands_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                             .queueFamilyIndex = family};
    VkQueryPoolCreateInfo queries_info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                          .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                          .queryCount = 2 * STAMP_SLOTS};
    VkCommandPool commands;
    VkQueryPool queries;
    if (next->vkCreateCommandPool(next->handle, &commands_info, NULL, &commands) != VK_SUCCESS) return false;
    set->commands = commands;
    if (next->vkCreateQueryPool(next->handle, &queries_info, NULL, &queries) != VK_SUCCESS) return false;
    set->queries = queries;
    return true;
}

static bool create_results(stamp_set *set, const next_device *next, const card_traits *card) {
    VkBufferCreateInfo buffer_info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                      .size = STAMP_SLOTS * sizeof(stamp_result),
                                      .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    if (next->vkCreateBuffer(next->handle, &buffer_info, NULL, &buffer) != VK_SUCCESS) return false;
    set->buffer = buffer;
    VkMemoryRequirements needs;
    next->vkGetBufferMemoryRequirements(next->handle, buffer, &needs);
    uint32_t usable = needs.memoryTypeBits & card->coherent_memory_types;
    uint32_t cached = usable & card->cached_memory_types;
    int type = ffs((int)(cached ? cached : usable)) - 1;
    VkMemoryAllocateInfo memory_info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                        .allocationSize = needs.size,
                                        .memoryTypeIndex = (uint32_t)type};
    VkDeviceMemory memory;
    if (type < 0 || next->vkAllocateMemory(next->handle, &memory_info, NULL, &memory) != VK_SUCCESS)
        return false;
    set->memory = memory;
    void *mapped;
    if (next->vkBindBufferMemory(next->handle, buffer, memory, 0) != VK_SUCCESS ||
        next->vkMapMemory(next->handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS)
        return false;
    set->results = mapped;
    return true;
}

static VkCommandBuffer begin_commands(const stamp_set *set, const next_device *next) {
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = set->commands,
                                        .commandBufferCount = 1};
    /* A pair is used again once its result is there, which may be before its batch has formally ended. */
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    VkCommandBuffer commands;
    bool begun = next->vkAllocateCommandBuffers(next->handle, &info, &commands) == VK_SUCCESS &&
                 next->adopt(next->handle, commands) == VK_SUCCESS &&
                 next->vkBeginCommandBuffer(commands, &begin) == VK_SUCCESS;
    return begun ? commands : NULL;
}

static void publish_writes(const next_device *next, VkCommandBuffer commands) {
    VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    next->vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                               VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                               NULL, 0, NULL);
}

/* Both stamps are taken at the pipeline's end. The first then comes after the queue's earlier work and after
 * the batch's semaphores, whichever stage waits for them, so waiting for the display is not counted. */
static bool record_spare_pair(stamp_set *set, const next_device *next, uint32_t family) {
    VkCommandBuffer before = begin_commands(set, next), after = begin_commands(set, next);
    if (!before || !after) return false;
    uint32_t slot = set->pair_count++;
    VkDeviceSize offset = slot * sizeof(stamp_result);
    next->vkCmdResetQueryPool(before, set->queries, 2 * slot, 2);
    next->vkCmdWriteTimestamp(before, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, set->queries, 2 * slot);
    next->vkCmdWriteTimestamp(after, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, set->queries, 2 * slot + 1);
    next->vkCmdCopyQueryPoolResults(after, set->queries, 2 * slot, 2, set->buffer, offset, sizeof(uint64_t),
                                    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    publish_writes(next, after);
    next->vkCmdFillBuffer(after, set->buffer, offset + offsetof(stamp_result, done), sizeof(uint32_t), 1);
    publish_writes(next, after);
    set->pairs[slot] = (stamp_pair){before, after, &set->results[slot], family, NULL};
    stamps_give_back(set, &set->pairs[slot]);
    return next->vkEndCommandBuffer(before) == VK_SUCCESS && next->vkEndCommandBuffer(after) == VK_SUCCESS;
}

stamp_pair *stamps_take(stamp_set *set, const next_device *next, const card_traits *card, uint32_t family) {
    if (!set->failed && !set->results)
        set->failed = !create_pools(set, next, family) || !create_results(set, next, card);
    if (!set->failed && !set->spare && set->pair_count < STAMP_SLOTS)
        set->failed = !record_spare_pair(set, next, family);
    stamp_pair *pair = set->failed ? NULL : set->spare;
    if (!pair) return NULL;
    set->spare = pair->next_spare;
    /* The submission orders it. A stronger store would lock the bus, if the memory is uncached. */
    atomic_store_explicit(&pair->result->done, 0, memory_order_relaxed);
    return pair;
}

void stamps_give_back(stamp_set *set, stamp_pair *pair) {
    pair->next_spare = set->spare;
    set->spare = pair;
}

void stamps_destroy(stamp_set *set, const next_device *next) {
    if (set->commands) next->vkDestroyCommandPool(next->handle, set->commands, NULL);
    if (set->queries) next->vkDestroyQueryPool(next->handle, set->queries, NULL);
    if (set->buffer) next->vkDestroyBuffer(next->handle, set->buffer, NULL);
    if (set->memory) next->vkFreeMemory(next->handle, set->memory, NULL);
}

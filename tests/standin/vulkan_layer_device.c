/* How an opened card behaves: its memory, its clock and its failures. */
#include "vulkan_layer.h"

#include "base/clock.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 16, MAX_ALLOCATIONS = 64, MAX_IN_FLIGHT = 8, TILE_SIDE_PX = 16 };

typedef struct {
    VkDeviceMemory handle;
    size_t bytes;
    bool is_on_host;
    void *card_view, *host_view;
} allocation;

typedef struct {
    VkFence fence;
    VkQueryPool timestamps;
    uint32_t tiles; /* 0 if it launches nothing */
    double due_s;
} flight;

typedef struct {
    _Atomic(void *) key;
    VkDevice device;
    int number;
    bool is_simulated;
    card_settings settings;
    PFN_vkGetDeviceProcAddr function;
    NEXT_DEVICE_FUNCTIONS(NEXT_MEMBER)
    allocation allocations[MAX_ALLOCATIONS];
    flight recording, flights[MAX_IN_FLIGHT]; /* the newest first */
    int allocated, launched;
} opened_card;

static opened_card cards[MAX_DEVICES];

static void require(bool condition, const char *rule) {
    if (condition) return;
    fprintf(stderr, "stand-in Vulkan layer: %s\n", rule);
    abort();
}

/* A device, its queues and its command buffers all begin with the same pointer of the loader's. */
static opened_card *card_of(const void *handle) {
    for (int i = 0; i < MAX_DEVICES; i++)
        if (cards[i].key == *(void *const *)handle) return &cards[i];
    abort();
}

static allocation *allocation_of(opened_card *card, VkDeviceMemory handle) {
    for (int i = 0; i < MAX_ALLOCATIONS; i++)
        if (card->allocations[i].handle == handle) return &card->allocations[i];
    require(false, "too many allocations, or an unknown one");
    return NULL;
}

static bool is_lost(const opened_card *card) { return card->launched > card->settings.lost_after; }
static bool is_hung(const opened_card *card) { return card->launched > card->settings.hangs_after; }

static void standin_vkDestroyDevice(VkDevice device, const VkAllocationCallbacks *allocator) {
    opened_card *card = card_of(device);
    require(!is_hung(card), "destroying a hung device would wait for ever");
    card->key = NULL;
    card->vkDestroyDevice(device, allocator);
}

static void standin_vkGetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
                                                  VkMemoryRequirements *out) {
    card_of(device)->vkGetBufferMemoryRequirements(device, buffer, out);
    out->memoryTypeBits = (1U << TYPE_COUNT) - 1;
}

static VkResult standin_vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                                         const VkAllocationCallbacks *allocator, VkDeviceMemory *out) {
    opened_card *card = card_of(device);
    if (++card->allocated > card->settings.allocations) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    VkMemoryAllocateInfo real = *info;
    real.memoryTypeIndex = 0;
    VkResult result = card->vkAllocateMemory(device, &real, allocator, out);
    if (result == VK_SUCCESS)
        *allocation_of(card, VK_NULL_HANDLE) =
            (allocation){.handle = *out,
                         .bytes = info->allocationSize,
                         .is_on_host = info->memoryTypeIndex == TYPE_ON_HOST};
    return result;
}

static void standin_vkFreeMemory(VkDevice device, VkDeviceMemory handle,
                                 const VkAllocationCallbacks *allocator) {
    opened_card *card = card_of(device);
    allocation *memory = allocation_of(card, handle);
    free(memory->host_view);
    *memory = (allocation){0};
    card->vkFreeMemory(device, handle, allocator);
}

static VkResult standin_vkMapMemory(VkDevice device, VkDeviceMemory handle, VkDeviceSize offset,
                                    VkDeviceSize bytes, VkMemoryMapFlags flags, void **out) {
    opened_card *card = card_of(device);
    allocation *memory = allocation_of(card, handle);
    require(memory->is_on_host, "the card's own memory cannot be mapped");
    require(offset == 0 && bytes == VK_WHOLE_SIZE, "only whole allocations are simulated");
    *out = memory->host_view = calloc(1, memory->bytes);
    return card->vkMapMemory(device, handle, offset, bytes, flags, &memory->card_view);
}

static VkResult standin_vkFlushMappedMemoryRanges(VkDevice device, uint32_t count,
                                                  const VkMappedMemoryRange *ranges) {
    for (uint32_t i = 0; i < count; i++) {
        const allocation *memory = allocation_of(card_of(device), ranges[i].memory);
        memcpy(memory->card_view, memory->host_view, memory->bytes);
    }
    return card_of(device)->vkFlushMappedMemoryRanges(device, count, ranges);
}

static VkResult standin_vkInvalidateMappedMemoryRanges(VkDevice device, uint32_t count,
                                                       const VkMappedMemoryRange *ranges) {
    for (uint32_t i = 0; i < count; i++) {
        const allocation *memory = allocation_of(card_of(device), ranges[i].memory);
        memcpy(memory->host_view, memory->card_view, memory->bytes);
    }
    return card_of(device)->vkInvalidateMappedMemoryRanges(device, count, ranges);
}

static void
standin_vkCmdBuildAccelerationStructuresKHR(VkCommandBuffer commands, uint32_t count,
                                            const VkAccelerationStructureBuildGeometryInfoKHR *builds,
                                            const VkAccelerationStructureBuildRangeInfoKHR *const *ranges) {
    for (uint32_t i = 0; i < count; i++)
        require(builds[i].scratchData.deviceAddress % SCRATCH_ALIGNMENT == 0, "scratch is misaligned");
    card_of(commands)->vkCmdBuildAccelerationStructuresKHR(commands, count, builds, ranges);
}

static void standin_vkCmdResetQueryPool(VkCommandBuffer commands, VkQueryPool pool, uint32_t first,
                                        uint32_t count) {
    opened_card *card = card_of(commands);
    card->recording.timestamps = pool;
    card->vkCmdResetQueryPool(commands, pool, first, count);
}

static void standin_vkCmdTraceRaysKHR(VkCommandBuffer commands,
                                      const VkStridedDeviceAddressRegionKHR *generation,
                                      const VkStridedDeviceAddressRegionKHR *misses,
                                      const VkStridedDeviceAddressRegionKHR *hits,
                                      const VkStridedDeviceAddressRegionKHR *callables, uint32_t width,
                                      uint32_t height, uint32_t depth) {
    opened_card *card = card_of(commands);
    require((generation->deviceAddress | misses->deviceAddress | hits->deviceAddress) % TABLE_ALIGNMENT == 0,
            "a shader table is misaligned");
    card->recording.tiles += width * height * depth / (TILE_SIDE_PX * TILE_SIDE_PX);
    VkStridedDeviceAddressRegionKHR passed = *generation;
    if (card->settings.breaks_a_rule) passed.stride *= 2;
    card->vkCmdTraceRaysKHR(commands, &passed, misses, hits, callables, width, height, depth);
}

static void log_launch(const opened_card *card, uint32_t tiles) {
    const char *path = getenv("STANDIN_VULKAN_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (!log) return;
    fprintf(log, "%d %u %g\n", card->number, tiles, tiles * card->settings.tile_s);
    fclose(log);
}

static VkResult standin_vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *submits,
                                      VkFence fence) {
    opened_card *card = card_of(queue);
    if (is_lost(card)) return VK_ERROR_DEVICE_LOST;
    flight sent = card->recording;
    card->recording = (flight){0};
    sent.fence = fence;
    sent.due_s = fmax(clock_now_s(), card->flights[0].due_s) + sent.tiles * card->settings.tile_s;
    memmove(card->flights + 1, card->flights, (MAX_IN_FLIGHT - 1) * sizeof(flight));
    card->flights[0] = sent;
    if (sent.tiles) log_launch(card, sent.tiles);
    card->launched += sent.tiles > 0;
    VkResult result = card->vkQueueSubmit(queue, count, submits, fence);
    /* The real driver knows of no loss, so its work must be over before anything is destroyed. */
    if (is_lost(card)) card->vkWaitForFences(card->device, 1, &fence, VK_TRUE, UINT64_MAX);
    return result;
}

static VkResult standin_vkWaitForFences(VkDevice device, uint32_t count, const VkFence *fence, VkBool32 all,
                                        uint64_t timeout_ns) {
    opened_card *card = card_of(device);
    require(count == 1 && timeout_ns == 0, "only a look at one fence is simulated");
    VkResult result = card->vkWaitForFences(device, count, fence, all, timeout_ns);
    if (is_lost(card)) return VK_ERROR_DEVICE_LOST;
    const flight *sent = card->flights;
    while (sent->fence != *fence && sent < card->flights + MAX_IN_FLIGHT - 1) sent++;
    return is_hung(card) || clock_now_s() < sent->due_s ? VK_TIMEOUT : result;
}

/* The simulated counter wraps round in every launch. */
static VkResult standin_vkGetQueryPoolResults(VkDevice device, VkQueryPool pool, uint32_t first,
                                              uint32_t count, size_t bytes, void *out, VkDeviceSize stride,
                                              VkQueryResultFlags flags) {
    opened_card *card = card_of(device);
    VkResult result = card->vkGetQueryPoolResults(device, pool, first, count, bytes, out, stride, flags);
    if (!card->settings.tile_s) return result;
    require(bytes == 2 * sizeof(uint64_t) && count == 2, "only a pair of timestamps is simulated");
    const flight *sent = card->flights;
    while (sent->timestamps != pool && sent < card->flights + MAX_IN_FLIGHT - 1) sent++;
    uint64_t *ticks = out, mask = (1ULL << TIMESTAMP_BITS) - 1;
    ticks[0] = mask;
    ticks[1] = (mask + (uint64_t)(sent->tiles * card->settings.tile_s * 1e9 / TIMESTAMP_PERIOD_NS)) & mask;
    return result;
}

void standin_adopt(VkDevice device, PFN_vkGetDeviceProcAddr next, int number, const card_settings *settings) {
    opened_card *card = &cards[number];
    *card = (opened_card){.device = device, .number = number, .is_simulated = settings, .function = next};
    if (settings) card->settings = *settings;
#define LOAD(name) card->name = (PFN_##name)next(device, #name);
    NEXT_DEVICE_FUNCTIONS(LOAD)
    card->key = *(void **)device;
}

PFN_vkVoidFunction standin_device_function(VkDevice device, const char *name) {
    const opened_card *card = card_of(device);
    if (strcmp(name, "vkGetDeviceProcAddr") == 0) return (PFN_vkVoidFunction)standin_device_function;
#define OFFER(function)                                                                                      \
    if (card->is_simulated && strcmp(name, #function) == 0) return (PFN_vkVoidFunction)standin_##function;
    NEXT_DEVICE_FUNCTIONS(OFFER)
    return card->function(device, name);
}

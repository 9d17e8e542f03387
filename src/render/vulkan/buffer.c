#include "render/vulkan/buffer.h"

enum { SMALLEST_BYTES = 256, STAGING_BYTES = 16 * MEBIBYTE };

typedef struct {
    VkMemoryPropertyFlags needed, wanted;
} memory_kind;

static const memory_kind ON_CARD = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};
/* Reading memory that is not cached is many times slower. */
static const memory_kind ON_HOST = {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT, VK_MEMORY_PROPERTY_HOST_CACHED_BIT};

/* Vulkan orders the types so that the first that fits is the best. */
static bool find_type(const VkPhysicalDeviceMemoryProperties *memory, uint32_t allowed,
                      VkMemoryPropertyFlags flags, uint32_t *type) {
    for (*type = 0; *type < memory->memoryTypeCount; ++*type)
        if ((allowed >> *type & 1U) && (memory->memoryTypes[*type].propertyFlags & flags) == flags)
            return true;
    return false;
}

static bool allocate(vulkan_context *context, vulkan_buffer *buffer, memory_kind kind, bool has_address,
                     part_error *error) {
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(context->device, buffer->handle, &needs);
    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = has_address ? VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0};
    VkMemoryAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .pNext = &flags, .allocationSize = needs.size};
    const VkPhysicalDeviceMemoryProperties *types = &context->adapter->memory;
    if (!find_type(types, needs.memoryTypeBits, kind.needed | kind.wanted, &info.memoryTypeIndex) &&
        !find_type(types, needs.memoryTypeBits, kind.needed, &info.memoryTypeIndex))
        return FAIL(error, ERROR_UNSUPPORTED, "the driver has no kind of memory that suits a buffer");
    VkDeviceMemory memory;
    VkResult result = vkAllocateMemory(context->device, &info, NULL, &memory);
    if (result == VK_SUCCESS) {
        buffer->memory = memory;
        result = vkBindBufferMemory(context->device, buffer->handle, memory, 0);
    }
    context->ran_out_of_memory |= result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
    return vulkan_check(result, "allocate a buffer", error);
}

static bool create(vulkan_context *context, vulkan_buffer *buffer, VkDeviceSize bytes,
                   VkBufferUsageFlags usage, memory_kind kind, part_error *error) {
    *buffer = (vulkan_buffer){0};
    VkDeviceSize limit_bytes = context->adapter->max_buffer_bytes;
    if (bytes > limit_bytes)
        return FAIL(error, ERROR_UNSUPPORTED,
                    "the scene needs %.1f MiB of memory in one piece, and the driver allows %.1f MiB",
                    (double)bytes / MEBIBYTE, (double)limit_bytes / MEBIBYTE);
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = bytes > SMALLEST_BYTES ? bytes : SMALLEST_BYTES,
                               .usage = usage};
    VkBuffer handle;
    if (!vulkan_check(vkCreateBuffer(context->device, &info, NULL, &handle), "create a buffer", error))
        return false;
    buffer->handle = handle;
    return allocate(context, buffer, kind, usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, error);
}

bool buffer_create_on_card(vulkan_context *context, vulkan_buffer *buffer, VkDeviceSize bytes,
                           VkBufferUsageFlags usage, part_error *error) {
    usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    if (!create(context, buffer, bytes, usage, ON_CARD, error)) return false;
    VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                      .buffer = buffer->handle};
    buffer->address = vkGetBufferDeviceAddress(context->device, &info);
    return true;
}

bool buffer_create_on_host(vulkan_context *context, vulkan_buffer *buffer, VkDeviceSize bytes,
                           VkBufferUsageFlags usage, part_error *error) {
    return create(context, buffer, bytes, usage, ON_HOST, error) &&
           vulkan_check(vkMapMemory(context->device, buffer->memory, 0, VK_WHOLE_SIZE, 0, &buffer->mapped),
                        "map a buffer", error);
}

void buffer_destroy(const vulkan_context *context, vulkan_buffer *buffer) {
    vkDestroyBuffer(context->device, buffer->handle, NULL);
    vkFreeMemory(context->device, buffer->memory, NULL);
    *buffer = (vulkan_buffer){0};
}

/* Flushing or invalidating this costs nothing where memory is coherent, so it is always done. */
static VkMappedMemoryRange whole_range(const vulkan_buffer *buffer) {
    return (VkMappedMemoryRange){
        .sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, .memory = buffer->memory, .size = VK_WHOLE_SIZE};
}

bool buffer_refresh(const vulkan_context *context, const vulkan_buffer *buffer, part_error *error) {
    VkMappedMemoryRange range = whole_range(buffer);
    return vulkan_check(vkInvalidateMappedMemoryRanges(context->device, 1, &range), "read a buffer", error);
}

static bool copy_staged(vulkan_context *context, const vulkan_buffer *staging, const vulkan_buffer *buffer,
                        VkBufferCopy piece, part_error *error) {
    VkMappedMemoryRange range = whole_range(staging);
    if (!vulkan_check(vkFlushMappedMemoryRanges(context->device, 1, &range), "write a buffer", error))
        return false;
    VkCommandBuffer commands = setup_begin(context, error);
    if (!commands) return false;
    vkCmdCopyBuffer(commands, staging->handle, buffer->handle, 1, &piece);
    return setup_run(context, error);
}

bool buffer_write(vulkan_context *context, const vulkan_buffer *buffer, VkDeviceSize offset, const void *data,
                  VkDeviceSize bytes, part_error *error) {
    if (bytes == 0) return true;
    VkDeviceSize step = bytes < STAGING_BYTES ? bytes : STAGING_BYTES;
    vulkan_buffer staging;
    bool ok = buffer_create_on_host(context, &staging, step, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, error);
    for (VkDeviceSize done = 0; ok && done < bytes; done += step) {
        VkBufferCopy piece = {.dstOffset = offset + done, .size = bytes - done < step ? bytes - done : step};
        memcpy(staging.mapped, (const char *)data + done, piece.size);
        ok = copy_staged(context, &staging, buffer, piece, error);
    }
    if (context_settle(context)) buffer_destroy(context, &staging);
    return ok;
}

bool buffer_upload(vulkan_context *context, vulkan_buffer *buffer, const void *data, VkDeviceSize bytes,
                   VkBufferUsageFlags usage, part_error *error) {
    return buffer_create_on_card(context, buffer, bytes, usage, error) &&
           buffer_write(context, buffer, 0, data, bytes, error);
}

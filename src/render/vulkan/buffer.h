/* Buffers, each with an allocation of its own; whoever has many small things packs them into one. */
#ifndef PART_RENDER_VULKAN_BUFFER_H
#define PART_RENDER_VULKAN_BUFFER_H

#include "render/vulkan/context.h"

enum { MEBIBYTE = 1 << 20 };

typedef struct {
    VkBuffer handle;
    VkDeviceMemory memory;
    VkDeviceAddress address; /* on the card */
    void *mapped;            /* on the host */
} vulkan_buffer;

static inline VkDeviceSize round_up(VkDeviceSize value, VkDeviceSize step) {
    return (value + step - 1) / step * step;
}

/* Both accept a size of 0. The caller destroys the buffer, even after a failure. */
bool buffer_create_on_card(vulkan_context *context, vulkan_buffer *buffer, VkDeviceSize bytes,
                           VkBufferUsageFlags usage, part_error *error);
bool buffer_create_on_host(vulkan_context *context, vulkan_buffer *buffer, VkDeviceSize bytes,
                           VkBufferUsageFlags usage, part_error *error);
/* Also accepts one that is all zeros. */
void buffer_destroy(const vulkan_context *context, vulkan_buffer *buffer);

/* Copies to a buffer on the card, and waits. */
bool buffer_write(vulkan_context *context, const vulkan_buffer *buffer, VkDeviceSize offset, const void *data,
                  VkDeviceSize bytes, part_error *error);
/* Creates a buffer on the card and writes it. */
bool buffer_upload(vulkan_context *context, vulkan_buffer *buffer, const void *data, VkDeviceSize bytes,
                   VkBufferUsageFlags usage, part_error *error);
/* Lets the host see what the card has written to a buffer on the host. */
bool buffer_refresh(const vulkan_context *context, const vulkan_buffer *buffer, part_error *error);

#endif

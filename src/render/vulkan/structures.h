/* A scene's acceleration structures: one for each mesh that shows, and one over the instances. */
#ifndef PART_RENDER_VULKAN_STRUCTURES_H
#define PART_RENDER_VULKAN_STRUCTURES_H

#include "render/vulkan/buffer.h"

typedef struct {
    VkAccelerationStructureKHR handle;
    VkDeviceAddress address;
    VkDeviceSize bytes, scratch_bytes; /* 0 for a mesh that does not show */
} structure;

typedef struct {
    structure *all; /* each mesh's, and then the top one */
    size_t top;
    uint32_t instance_count;
    ARRAY(vulkan_buffer) blocks; /* in which they lie */

    /* Only while they are built. */
    vulkan_buffer indices, instances, scratch;
    VkDeviceSize scratch_bytes;
    VkDeviceSize peak_bytes; /* of everything here */
} card_structures;

/* Finds the sizes, and takes none of the card's memory. The caller destroys them, even after a failure. */
bool structures_plan(const vulkan_context *context, card_structures *structures, const render_scene *scene,
                     part_error *error);
bool structures_build(vulkan_context *context, card_structures *structures, const render_scene *scene,
                      VkDeviceAddress vertices, part_error *error);
/* Also accepts all zeros. */
void structures_destroy(const vulkan_context *context, card_structures *structures);
/* Frees only the host's records, for a card that hangs. */
void structures_forget(card_structures *structures);

#endif

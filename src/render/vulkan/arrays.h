/* A scene's arrays, copied to a card. */
#ifndef PART_RENDER_VULKAN_ARRAYS_H
#define PART_RENDER_VULKAN_ARRAYS_H

#include "render/vulkan/buffer.h"

#define BUFFER_MEMBER(type, name) vulkan_buffer name;

typedef struct {
    SCENE_ARRAYS(BUFFER_MEMBER)
    vulkan_buffer data; /* a scene_data that holds their addresses */
} card_arrays;

VkDeviceSize arrays_bytes(const render_scene *scene);
/* `arrays` starts as all zeros. The caller destroys it, even after a failure. */
bool arrays_upload(vulkan_context *context, card_arrays *arrays, const render_scene *scene,
                   part_error *error);
void arrays_destroy(const vulkan_context *context, card_arrays *arrays);

#endif

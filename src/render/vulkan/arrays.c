#include "render/vulkan/arrays.h"

_Static_assert(sizeof(void *) == sizeof(VkDeviceAddress), "a card's addresses take the place of pointers");

VkDeviceSize arrays_bytes(const render_scene *scene) {
    VkDeviceSize bytes = sizeof(scene_data);
#define ADD_SIZE(type, name) bytes += scene->name.count * sizeof(type);
    SCENE_ARRAYS(ADD_SIZE)
    return bytes;
}

static bool upload_array(vulkan_context *context, vulkan_buffer *buffer, const void *items,
                         VkDeviceSize bytes, void *field, part_error *error) {
    VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                               VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR;
    if (!buffer_upload(context, buffer, items, bytes, usage, error)) return false;
    memcpy(field, &buffer->address, sizeof buffer->address);
    return true;
}

bool arrays_upload(vulkan_context *context, card_arrays *arrays, const render_scene *scene,
                   part_error *error) {
    scene_data data = scene->data;
    bool ok = true;
#define UPLOAD(type, name)                                                                                   \
    ok = ok && upload_array(context, &arrays->name, scene->name.items, scene->name.count * sizeof(type),     \
                            &data.name, error);
    SCENE_ARRAYS(UPLOAD)
    return ok && buffer_upload(context, &arrays->data, &data, sizeof data, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT,
                               error);
}

void arrays_destroy(const vulkan_context *context, card_arrays *arrays) {
#define DESTROY(type, name) buffer_destroy(context, &arrays->name);
    SCENE_ARRAYS(DESTROY)
    buffer_destroy(context, &arrays->data);
}

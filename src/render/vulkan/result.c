#include "render/vulkan/result.h"

#include <stddef.h>

static const char *cause_of(VkResult result) {
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "out of memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "the card is out of memory";
    case VK_ERROR_DEVICE_LOST: return "the device was lost";
    case VK_ERROR_INCOMPATIBLE_DRIVER: return "no driver was found";
    case VK_ERROR_INITIALIZATION_FAILED: return "the driver did not start";
    case VK_ERROR_LAYER_NOT_PRESENT: return "a layer that the environment asks for is missing";
    case VK_ERROR_TOO_MANY_OBJECTS: return "the driver has too many objects";
    default: return NULL;
    }
}

bool vulkan_check(VkResult result, const char *action, part_error *error) {
    if (result == VK_SUCCESS) return true;
    error_kind kind = result == VK_ERROR_DEVICE_LOST           ? ERROR_LOST
                      : result == VK_ERROR_INCOMPATIBLE_DRIVER ? ERROR_MISSING
                                                               : ERROR_SYSTEM;
    const char *cause = cause_of(result);
    if (!cause) return FAIL(error, kind, "cannot %s: Vulkan error %d", action, (int)result);
    return FAIL(error, kind, "cannot %s: %s", action, cause);
}

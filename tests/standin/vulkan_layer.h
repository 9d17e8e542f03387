/* A Vulkan layer that makes a software driver's devices look and fail like graphics cards. It serves one
 * instance, and one device for each card.
 *
 * STANDIN_VULKAN_<n> describes the nth device that the drivers list, as "key=number key=number ...", with the
 * keys of `card_settings`. A device with no description is left as it is. Every launch adds the line
 * "<n> <tiles> <simulated seconds>" to the file STANDIN_VULKAN_LOG. */
#ifndef PART_TESTS_STANDIN_VULKAN_LAYER_H
#define PART_TESTS_STANDIN_VULKAN_LAYER_H

#include <stdbool.h>
#include <vulkan/vulkan.h>

/* clang-format off */
#define CARD_SETTINGS(each)                                                                                  \
    each(driver)          /* a VkDriverId */                                                                 \
    each(bus)             /* on PCI; 0 if the driver does not say */                                         \
    each(serial)          /* with `bus`, it makes the UUID that the stand-in NVML would give */              \
    each(heap_bytes)                                                                                         \
    each(budget_bytes)    /* what other programs leave of it */                                              \
    each(piece_bytes)     /* the largest allocation */                                                       \
    each(allocations)     /* how many succeed */                                                             \
    each(tile_s)          /* a launch takes at least this for each tile, and its timestamps say just that */ \
    each(lost_after)      /* launches */                                                                     \
    each(hangs_after)     /* launches */                                                                     \
    each(is_plain)        /* only its identity changes, so that any program runs on it */                    \
    each(cannot_trace)                                                                                       \
    each(breaks_a_rule)   /* for the validation layer below to notice */

#define NEXT_INSTANCE_FUNCTIONS(each)                                                                        \
    each(vkEnumeratePhysicalDevices) each(vkEnumerateDeviceExtensionProperties)                              \
    each(vkGetPhysicalDeviceProperties) each(vkGetPhysicalDeviceProperties2)                                 \
    each(vkGetPhysicalDeviceMemoryProperties) each(vkGetPhysicalDeviceMemoryProperties2)                     \
    each(vkGetPhysicalDeviceQueueFamilyProperties)

#define NEXT_DEVICE_FUNCTIONS(each)                                                                          \
    each(vkDestroyDevice) each(vkGetBufferMemoryRequirements) each(vkAllocateMemory) each(vkFreeMemory)      \
    each(vkMapMemory) each(vkFlushMappedMemoryRanges) each(vkInvalidateMappedMemoryRanges)                   \
    each(vkCmdBuildAccelerationStructuresKHR) each(vkCmdResetQueryPool) each(vkCmdTraceRaysKHR)              \
    each(vkQueueSubmit) each(vkWaitForFences) each(vkGetQueryPoolResults)
/* clang-format on */

#define SETTING_MEMBER(name) double name;
#define NEXT_MEMBER(name) PFN_##name name;

typedef struct {
    CARD_SETTINGS(SETTING_MEMBER)
} card_settings;

/* Stricter than the software driver's, as real cards' are. */
enum { TABLE_ALIGNMENT = 64, SCRATCH_ALIGNMENT = 256, TIMESTAMP_BITS = 36 };
static const float TIMESTAMP_PERIOD_NS = 52.083F;
/* The host's memory is not coherent: each side sees the other's writes only when it asks to. */
enum { TYPE_ON_CARD, TYPE_ON_HOST, TYPE_COUNT };

/* Takes over a device that has just been created. `settings` is NULL for one that is left as it is. */
void standin_adopt(VkDevice device, PFN_vkGetDeviceProcAddr next, int number, const card_settings *settings);
PFN_vkVoidFunction standin_device_function(VkDevice device, const char *name);

#endif

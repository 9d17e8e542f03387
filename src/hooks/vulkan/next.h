/* The functions of the next layer down. */
#ifndef PART_HOOKS_VULKAN_NEXT_H
#define PART_HOOKS_VULKAN_NEXT_H

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

/* clang-format off */
#define INSTANCE_FUNCTIONS(each)                                                                             \
    each(vkDestroyInstance) each(vkEnumerateDeviceExtensionProperties) each(vkGetPhysicalDeviceProperties)   \
    each(vkGetPhysicalDeviceMemoryProperties) each(vkGetPhysicalDeviceQueueFamilyProperties)

/* The ones that the layer stands in front of. A device may lack some. */
#define WRAPPED_FUNCTIONS(each)                                                                              \
    each(vkGetDeviceQueue) each(vkGetDeviceQueue2) each(vkQueueSubmit) each(vkQueueSubmit2)                  \
    each(vkQueueSubmit2KHR) each(vkCreateSwapchainKHR) each(vkDestroySwapchainKHR)                           \
    each(vkAcquireNextImageKHR) each(vkAcquireNextImage2KHR) each(vkQueuePresentKHR)

#define DEVICE_FUNCTIONS(each)                                                                               \
    WRAPPED_FUNCTIONS(each) each(vkDestroyDevice) each(vkCreateQueryPool) each(vkDestroyQueryPool)           \
    each(vkCreateBuffer) each(vkDestroyBuffer) each(vkGetBufferMemoryRequirements) each(vkAllocateMemory)    \
    each(vkFreeMemory) each(vkBindBufferMemory) each(vkMapMemory) each(vkCreateCommandPool)                  \
    each(vkDestroyCommandPool) each(vkAllocateCommandBuffers) each(vkBeginCommandBuffer)                     \
    each(vkEndCommandBuffer) each(vkCmdResetQueryPool) each(vkCmdWriteTimestamp)                             \
    each(vkCmdCopyQueryPoolResults) each(vkCmdPipelineBarrier) each(vkCmdFillBuffer) each(vkDeviceWaitIdle)
/* clang-format on */

#define NEXT_MEMBER(name) PFN_##name name;

typedef struct {
    VkInstance handle;
    PFN_vkGetInstanceProcAddr find;
    PFN_vkGetPhysicalDeviceProperties2 get_properties2; /* NULL unless the program has enabled it */
    INSTANCE_FUNCTIONS(NEXT_MEMBER)
} next_instance;

typedef struct {
    VkDevice handle;
    PFN_vkGetDeviceProcAddr find;
    PFN_vkSetDeviceLoaderData adopt; /* makes a command buffer of the layer's own usable */
    DEVICE_FUNCTIONS(NEXT_MEMBER)
} next_device;

/* The structure of this type in a chain, or NULL. */
static inline const void *find_in_chain(const void *chain, VkStructureType type) {
    const VkBaseInStructure *part = chain;
    while (part && part->sType != type) part = part->pNext;
    return part;
}

#endif

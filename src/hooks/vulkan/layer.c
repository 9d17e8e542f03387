/* The layer's place in the loader's chain. */
#include "hooks/vulkan/device.h"

#include <string.h>

/* The loader starts every dispatchable object with a pointer that it shares with its instance or its device.
 */
typedef struct entry {
    struct entry *older;
    void *key;
} entry;

typedef struct {
    entry entry;
    next_instance next;
} instance_entry;

typedef struct {
    entry entry;
    layer_device device;
} device_entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry *newest;

static void add_entry(entry *added, const void *handle) {
    pthread_mutex_lock(&lock);
    *added = (entry){newest, *(void *const *)handle};
    newest = added;
    pthread_mutex_unlock(&lock);
}

static void *find_entry(const void *handle, bool remove) {
    pthread_mutex_lock(&lock);
    entry **place = &newest;
    while (*place && (*place)->key != *(void *const *)handle) place = &(*place)->older;
    entry *found = *place;
    if (found && remove) *place = found->older;
    pthread_mutex_unlock(&lock);
    return found;
}

layer_device *device_of(const void *handle) { return &((device_entry *)find_entry(handle, false))->device; }

/* The loader's structures for instances and for devices begin alike. */
static void *find_loader_info(const void *chain, VkStructureType type, VkLayerFunction function) {
    const VkLayerInstanceCreateInfo *part = find_in_chain(chain, type);
    while (part && part->function != function) part = find_in_chain(part->pNext, type);
    return (void *)part;
}

static bool is_listed(const char *name, const char *const *names, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0) return true;
    return false;
}

static PFN_vkVoidFunction find_properties2(const next_instance *next, const VkInstanceCreateInfo *info) {
    if (is_listed(VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME, info->ppEnabledExtensionNames,
                  info->enabledExtensionCount))
        return next->find(next->handle, "vkGetPhysicalDeviceProperties2KHR");
    bool is_core = info->pApplicationInfo && info->pApplicationInfo->apiVersion >= VK_API_VERSION_1_1;
    return is_core ? next->find(next->handle, "vkGetPhysicalDeviceProperties2") : NULL;
}

#define LOAD(name) next->name = (PFN_##name)next->find(next->handle, #name);

static VKAPI_ATTR VkResult VKAPI_CALL layer_vkCreateInstance(const VkInstanceCreateInfo *info,
                                                             const VkAllocationCallbacks *allocator,
                                                             VkInstance *instance) {
    VkLayerInstanceCreateInfo *link =
        find_loader_info(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
    if (!link) return VK_ERROR_INITIALIZATION_FAILED;
    instance_entry *added = calloc(1, sizeof *added);
    if (!added) return VK_ERROR_OUT_OF_HOST_MEMORY;
    next_instance *next = &added->next;
    next->find = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result = ((PFN_vkCreateInstance)next->find(NULL, "vkCreateInstance"))(info, allocator, instance);
    if (result != VK_SUCCESS) {
        free(added);
        return result;
    }
    next->handle = *instance;
    INSTANCE_FUNCTIONS(LOAD)
    next->get_properties2 = (PFN_vkGetPhysicalDeviceProperties2)find_properties2(next, info);
    add_entry(&added->entry, *instance);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL layer_vkDestroyInstance(VkInstance instance,
                                                          const VkAllocationCallbacks *allocator) {
    instance_entry *removed = instance ? find_entry(instance, true) : NULL;
    if (removed) removed->next.vkDestroyInstance(instance, allocator);
    free(removed);
}

static void prepare_device(layer_device *device, const next_instance *instance, VkPhysicalDevice card,
                           const VkDeviceCreateInfo *info) {
    next_device *next = &device->next;
    DEVICE_FUNCTIONS(LOAD)
    pthread_mutex_init(&device->lock, NULL);
    device->timer.next = next;
    if (presenter_is_wanted()) device->timer.card = card_examine(instance, card);
    const VkLayerDeviceCreateInfo *callback =
        find_loader_info(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, VK_LOADER_DATA_CALLBACK);
    const VkDeviceGroupDeviceCreateInfo *group =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    if (callback) next->adopt = callback->u.pfnSetDeviceLoaderData;
    if (!next->adopt || (group && group->physicalDeviceCount > 1)) device->timer.card.timed_families = 0;
}

static VKAPI_ATTR VkResult VKAPI_CALL layer_vkCreateDevice(VkPhysicalDevice card,
                                                           const VkDeviceCreateInfo *info,
                                                           const VkAllocationCallbacks *allocator,
                                                           VkDevice *handle) {
    VkLayerDeviceCreateInfo *link =
        find_loader_info(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, VK_LAYER_LINK_INFO);
    const instance_entry *instance = find_entry(card, false);
    if (!link || !instance) return VK_ERROR_INITIALIZATION_FAILED;
    device_entry *added = calloc(1, sizeof *added);
    if (!added) return VK_ERROR_OUT_OF_HOST_MEMORY;
    const VkLayerDeviceLink *below = link->u.pLayerInfo;
    link->u.pLayerInfo = below->pNext;
    added->device.next.find = below->pfnNextGetDeviceProcAddr;
    PFN_vkVoidFunction create = below->pfnNextGetInstanceProcAddr(instance->next.handle, "vkCreateDevice");
    VkResult result = ((PFN_vkCreateDevice)create)(card, info, allocator, handle);
    if (result != VK_SUCCESS) {
        free(added);
        return result;
    }
    added->device.next.handle = *handle;
    prepare_device(&added->device, &instance->next, card, info);
    add_entry(&added->entry, *handle);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL layer_vkDestroyDevice(VkDevice handle,
                                                        const VkAllocationCallbacks *allocator) {
    device_entry *removed = handle ? find_entry(handle, true) : NULL;
    if (!removed) return;
    timer_destroy(&removed->device.timer);
    removed->device.next.vkDestroyDevice(handle, allocator);
    pthread_mutex_destroy(&removed->device.lock);
    free(removed);
}

#define OFFER(function)                                                                                      \
    if (strcmp(name, #function) == 0) return (PFN_vkVoidFunction)layer_##function;

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL layer_vkGetDeviceProcAddr(VkDevice handle, const char *name) {
    OFFER(vkGetDeviceProcAddr)
    OFFER(vkDestroyDevice)
    const device_entry *found = handle ? find_entry(handle, false) : NULL;
    PFN_vkVoidFunction below = found ? found->device.next.find(handle, name) : NULL;
    if (!below || !presenter_is_wanted()) return below;
    WRAPPED_FUNCTIONS(OFFER)
    return below;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL layer_vkGetInstanceProcAddr(VkInstance instance,
                                                                            const char *name) {
    OFFER(vkGetInstanceProcAddr)
    OFFER(vkGetDeviceProcAddr)
    OFFER(vkCreateInstance)
    OFFER(vkDestroyInstance)
    OFFER(vkCreateDevice)
    const instance_entry *found = instance ? find_entry(instance, false) : NULL;
    return found ? found->next.find(instance, name) : NULL;
}

__attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    if (pVersionStruct->loaderLayerInterfaceVersion < 2) return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = layer_vkGetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = layer_vkGetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
